import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import iconv from 'iconv-lite'
import { EditableText } from '../../src/adapters/fs/editable-text.js'
import { decode } from '../../src/adapters/fs/encoding.js'
import { openCtx } from '../../src/adapters/project/ctx.js'
import { readLocalFile } from '../../src/adapters/research/sources/files.js'
import { readPlanFile } from '../../src/adapters/workspace/plan-file.js'
import { Workspace } from '../../src/adapters/workspace/workspace.js'
import { PLAN_PATH } from '../../src/domain/agent/plan-file.js'

const GERMAN = 'Die Königin legt im Frühjahr täglich über 2.000 Eier für 5 €.'
const JAPANESE = '女王蜂は春に卵を産みます。'
const RUSSIAN = 'Пчёлы собирают нектар на лугах и в природе'

const SAMPLES: [string, boolean, string, Buffer][] = [
  ['utf-8', false, GERMAN, Buffer.from(GERMAN)],
  ['utf-8', false, GERMAN, Buffer.from(`\uFEFF${GERMAN}`)],
  ['utf-8', true, `${GERMAN}\uFFFD`, Buffer.concat([Buffer.from(GERMAN), Buffer.of(0x92)])],
  ['utf-16le', false, JAPANESE, iconv.encode(JAPANESE, 'utf-16le', { addBOM: true })],
  ['utf-16be', false, JAPANESE, iconv.encode(JAPANESE, 'utf-16be', { addBOM: true })],
  ['windows-1252', true, GERMAN, iconv.encode(GERMAN, 'windows-1252')],
  ['windows-1252', true, 'Grüße, señor', iconv.encode('Grüße, señor', 'windows-1252')],
  ['windows-1251', true, RUSSIAN, iconv.encode(RUSSIAN, 'windows-1251')],
  ['shift_jis', true, JAPANESE, iconv.encode(JAPANESE, 'shift_jis')],
]

const root = mkdtempSync(join(tmpdir(), 'waggle-encoding-'))
afterAll(() => rmSync(root, { recursive: true }))

test.each(SAMPLES)(
  '%s (guessed: %s) gives every reader the same text',
  async (encoding, guessed, text, bytes) => {
    expect(decode(bytes)).toEqual({ text, encoding, guessed })
    for (const path of [PLAN_PATH, '.ctx/plan.md']) {
      mkdirSync(join(root, path, '..'), { recursive: true })
      writeFileSync(join(root, path), bytes)
    }
    expect(new EditableText(bytes).text).toBe(text)
    expect(new Workspace({ root }).read(PLAN_PATH)).toBe(text)
    expect(await openCtx(root).readPlanText()).toBe(text)
    expect(await readPlanFile(root)).toMatchObject({ text })
    expect(await readLocalFile(join(root, PLAN_PATH))).toMatchObject({ text })
  },
)

test('a declared charset counts only where it fits the bytes', () => {
  const read = (bytes: Buffer, declared: string) => decode(bytes, declared).text
  expect(read(iconv.encode('Мед', 'koi8-r'), 'KOI8-R')).toBe('Мед')
  expect(read(Buffer.from('Bees', 'utf16le'), 'utf-16')).toBe('Bees')
  expect(read(Buffer.from(GERMAN), 'iso-8859-1')).toBe(GERMAN)
  for (const declared of ['utf-8', 'utf-16', 'no-such-charset'])
    expect(read(iconv.encode(GERMAN, 'windows-1252'), declared)).toBe(GERMAN)
})

test('whatever the guess, text added to a file leaves all its other bytes', () => {
  const pieces = fc.array(
    fc.oneof(fc.constantFrom(...SAMPLES.map(([, , , bytes]) => bytes)), fc.uint8Array()),
  )
  fc.assert(
    fc.property(pieces, (parts) => {
      const bytes = Buffer.concat([Buffer.from('x\n'), ...parts])
      const file = new EditableText(bytes)
      const expected = Buffer.concat([Buffer.from('new\n'), bytes])
      expect(file.encode(`new\n${file.escaped()}`)).toEqual(expected)
      expect(file.encode(file.restoreEscapes(`new\n${file.text}`))).toEqual(expected)
    }),
    { seed: 1, numRuns: 300 },
  )
})

test('UTF-16 that is cut off in the middle of a character keeps its last byte', () => {
  const saved = (text: string) => Buffer.concat([Buffer.from(`\uFEFF${text}`, 'utf16le'), Buffer.of(0x41)])
  const file = new EditableText(saved('one'))
  expect(file.encode(file.escaped().replace('one', 'two'))).toEqual(saved('two'))
})
