import { placeholderIn } from '../../src/domain/agent/files/placeholder.js'

const BEFORE = 'const a = 1\nconst b = 2\nconst c = 3\n'

test.each([
  '// ... rest of the file unchanged ...',
  '// ... existing code ...',
  '// rest of the code remains the same',
  '// The rest stays unchanged.',
  'the rest stays unchanged',
  '# (rest of file unchanged)',
  '# Remaining functions unchanged',
  '/* ...other methods... */',
  '{/* ... rest of component */}',
  '<!-- everything else is the same as before -->',
  '-- rest of the file',
  '[... rest of the document omitted for brevity]',
  '(the rest is unchanged)',
  '… the remaining sections as before',
  'function b() { /* ... unchanged ... */ }',
  '// ...',
  '// unchanged',
])('%s stands for text that was left out', (line) => {
  expect(placeholderIn(BEFORE, `const a = 10\r\n  ${line}\r\n`)).toBe(line)
})

test.each([
  'const { a, ...rest } = props',
  '...rest,',
  '...existing',
  '[...existing]',
  '(...rest)',
  '[...existing, other]',
  '...',
  'const b = 2 // unchanged',
  '// The rest of the list is unchanged by a sort.',
  '// Return the rest of the file',
  '// Existing code calls this with a string.',
  '# Remaining work',
  '## Other settings',
  '- Other settings are unchanged.',
  'console.log("// ... rest of the file")',
  'Loading the rest...',
  '* Everything else is unchanged.',
  '…and 3 other items',
  '```js\n// ... existing code ...\n```',
])('%s is honest text', (line) => {
  expect(placeholderIn(BEFORE, `const a = 10\n${line}\n`)).toBeUndefined()
})

test('a line counts only if it is new, and something would be lost', () => {
  const line = '// ... existing code ...\n'
  expect(placeholderIn('', line)).toBeUndefined()
  expect(placeholderIn(BEFORE, BEFORE + line)).toBeUndefined()
  expect(placeholderIn(BEFORE + line, `const a = 10\n${line}`)).toBeUndefined()
  expect(
    placeholderIn('# Version 1\n', '# Version 2\nIt is faster.\nThe rest stays unchanged.\n'),
  ).toBeUndefined()
})

test('a heading is not a comment, and text that starts with dots may be added', () => {
  const after = 'const a = 10\n# Existing code\n'
  expect(placeholderIn(BEFORE, after, 'NOTES.MD')).toBeUndefined()
  expect(placeholderIn(BEFORE, after, 'a.py')).toBe('# Existing code')
  expect(placeholderIn('# A\nb\n', '# ... rest unchanged\n', 'a.md')).toBe('# ... rest unchanged')
  expect(placeholderIn('<p>\n', '<p class="more">\n… or see other offers\n')).toBeUndefined()
})
