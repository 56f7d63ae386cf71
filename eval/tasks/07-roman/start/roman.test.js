import assert from 'node:assert/strict'
import { test } from 'node:test'
import { toRoman } from './roman.js'

test('three', () => assert.equal(toRoman(3), 'III'))
test('four', () => assert.equal(toRoman(4), 'IV'))
