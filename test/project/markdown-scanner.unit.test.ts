import { scanMarkdown, type ScanOptions } from '../../src/domain/project/markdown-scanner.js'

const PLAN: ScanOptions = { comments: 'multiline', ignoreOuterFence: true, planHeadings: true }

const titles = (text: string, options?: ScanOptions) =>
  scanMarkdown(text, options).lines.flatMap(({ heading }) =>
    heading ? `${heading.level} ${heading.title}` : [],
  )

test.each([
  ['##Notes', ['2 Notes']],
  ['\uFEFF# One #\r\n\r\nTwo\r\n---\r\n', ['1 One', '2 Two']],
  ['#hashtag\n\nStatus: done\n---', []],
  ['````\n```\n# Code\n````\n<!--\n# Old\n-->\n# New', ['1 New']],
])('%j has the same headings in a plan and elsewhere', (text, expected) => {
  expect(titles(text)).toEqual(expected)
  expect(titles(text, PLAN)).toEqual(expected)
})

test.each([
  ['    ## Indented', ['2 Indented']],
  ['```markdown\n# Plan\n```', ['1 Plan']],
  ['#Plan: x\n**Phase 1: a**\n\nPhase 2: b\n---', ['1 Plan: x', '6 **Phase 1: a**', '2 Phase 2: b']],
])("%j has headings only with the plan's options", (text, expected) => {
  expect(titles(text)).toEqual([])
  expect(titles(text, PLAN)).toEqual(expected)
})

test('each line knows its place, and a block that is left open is reported', () => {
  const { lines, unclosed } = scanMarkdown('a\r\n\rb\n~~~\nc')
  expect(lines.map(({ start, text, end }) => [start, text + end])).toEqual([
    [0, 'a\r\n'],
    [3, '\r'],
    [4, 'b\n'],
    [6, '~~~\n'],
    [10, 'c'],
  ])
  expect(unclosed).toMatchObject({ number: 4, kind: 'open' })
})
