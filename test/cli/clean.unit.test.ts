import fc from 'fast-check'
import { clean, safeJson } from '../../src/cli/views/clean.js'

const hostile = fc.string({ unit: fc.constantFrom(...'\x1b\x9b\x07\b\r\n\t\x7f\u202e[];2Jm🐝') })
const CONTROL = /[^\P{Cc}\n\t]|\u202e/u

test('no control character survives, in text or in JSON', () => {
  const holds = fc.property(hostile, (text) => {
    expect(clean(text)).not.toMatch(CONTROL)
    expect(safeJson({ text })).not.toMatch(CONTROL)
    expect(JSON.parse(safeJson({ text }))).toEqual({ text })
  })
  fc.assert(holds, { seed: 1 })
})

test('colours go, and words that a sequence would hide stay', () => {
  expect(clean('\x1b[31mred\x1b[0m\r\n[exit code 1]')).toBe('red\n[exit code 1]')
  expect(clean('Step 1\x1b]0;and delete the backups\x07')).toContain('and delete the backups')
})
