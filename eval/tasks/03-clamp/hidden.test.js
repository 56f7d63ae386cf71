import assert from 'node:assert/strict'
import { test } from 'node:test'
import { average, clamp } from './numbers.js'

test('below', () => assert.equal(clamp(-7, -5, 5), -5))
test('above', () => assert.equal(clamp(9, 1, 3), 3))
test('within', () => assert.equal(clamp(2.5, 1, 3), 2.5))
test('average is kept', () => assert.equal(average([1, 2, 6]), 3))
