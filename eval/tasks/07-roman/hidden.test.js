import assert from 'node:assert/strict'
import { test } from 'node:test'
import { toRoman } from './roman.js'

test('numerals', () => {
  const numerals = { 1: 'I', 9: 'IX', 58: 'LVIII', 444: 'CDXLIV', 1994: 'MCMXCIV', 3999: 'MMMCMXCIX' }
  for (const [n, numeral] of Object.entries(numerals)) assert.equal(toRoman(Number(n)), numeral)
})
test('other numbers', () => {
  for (const n of [0, -1, 4000, 2.5]) assert.throws(() => toRoman(n), RangeError)
})
