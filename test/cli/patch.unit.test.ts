import { stripVTControlCharacters as plain } from 'node:util'
import { editView } from '../../src/cli/views/patch.js'

const added = (path: string, lines: string[]) =>
  `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join('')}`

test('a long edit is cut, and its counts are of the whole', () => {
  const patch = added(
    'a b/c.txt',
    Array.from({ length: 100 }, (_, n) => `line ${n}`),
  )
  const rows = plain(editView(patch)).split('\n')
  expect([rows[0], rows.length, rows.at(-1)]).toEqual(['a b/c.txt new +100', 38, '… 65 more lines'])
})

test('an edit of many files names the first few, and counts the rest', () => {
  const patch = Array.from({ length: 9 }, (_, n) => added(`${n}.txt`, ['x'])).join('')
  expect(plain(editView(patch))).toMatch(/5\.txt new \+1\n.*\n\+x\n… 3 more files$/)
})

test("a file's text cannot pass for a header, or control the terminal", () => {
  const view = editView(added('a.txt', ['++ b/other', 'x\rdiff --git a/b b/b', '\x1b[2Jgone']))
  expect(view).not.toContain('\x1b[2J')
  expect(plain(view)).toBe('a.txt new +3\n@@ -0,0 +1,3 @@\n+++ b/other\n+xdiff --git a/b b/b\n+gone')
})
