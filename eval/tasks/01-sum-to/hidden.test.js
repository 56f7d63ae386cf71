import assert from 'node:assert/strict'
import { test } from 'node:test'
import { sumTo } from './sum.js'

test('zero', () => assert.equal(sumTo(0), 0))
test('one', () => assert.equal(sumTo(1), 1))
test('a hundred', () => assert.equal(sumTo(100), 5050))
