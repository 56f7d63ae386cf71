import assert from 'node:assert/strict'
import { test } from 'node:test'
import { clamp } from './numbers.js'

test('clamps a high value', () => assert.equal(clamp(15, 0, 10), 10))
