import assert from 'node:assert/strict'
import { test } from 'node:test'
import { sumTo } from './sum.js'

test('sums 1 to 4', () => assert.equal(sumTo(4), 10))
