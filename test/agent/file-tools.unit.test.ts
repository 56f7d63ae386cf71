import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { writeRealFile } from '../../src/adapters/fs/atomic.js'
import { readRealFile } from '../../src/adapters/fs/real-path.js'
import { editText, readText, writeText } from '../../src/adapters/workspace/edit.js'
import { readInstructions } from '../../src/adapters/workspace/agents-md.js'
import { applyEdit } from '../../src/domain/agent/files/edit.js'
import { showLines } from '../../src/domain/agent/files/lines.js'

const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'waggle-files-')))
afterAll(() => fs.rmSync(top, { recursive: true, force: true }))

function folder(files = {}, moreEnv = {}) {
  const root = fs.mkdtempSync(join(top, 'in-'))
  const at = (path) => join(root, path)
  for (const [path, content] of Object.entries<string | Buffer>(files)) {
    fs.mkdirSync(join(at(path), '..'), { recursive: true })
    fs.writeFileSync(at(path), content)
  }
  const env = { HOME: root, WAGGLE_HOME: join(top, 'home'), ...moreEnv }
  const reach = { workspace: { root, scratch: false }, env }
  return {
    at,
    reach,
    bytes: (path) => fs.readFileSync(at(path)),
    text: (path) => fs.readFileSync(at(path), 'utf8'),
    read: (path) => readText(path, reach),
    write: (path, content) => writeText(path, content, reach),
    edit: (path, oldText, newText) => editText(path, { oldText, newText }, reach),
  }
}

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')
const SAVED_AS = {
  'UTF-8': (text) => Buffer.from(text),
  CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  'a BOM and CRLF': (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`),
  'UTF-16 LE': (text) => utf16(text.replaceAll('\n', '\r\n')),
  'UTF-16 BE': (text) => utf16(text).swap16(),
  'Windows-1252': (text) => Buffer.from(text.replaceAll('€', '\x80'), 'latin1'),
}

test.each(Object.entries(SAVED_AS))('a file with %s reads clean, and stays so saved', async (_, save) => {
  const { read, edit, write, bytes } = folder({ a: save('café\n5 €\nend') })
  expect(showLines(await read('a'), {}).page).toBe('1\tcafé\n2\t5 €\n3\tend')
  expect(await edit('a', 'café\n5 €', 'café\nthé\n6 €')).toBe('Edited a at line 2.')
  expect(bytes('a')).toEqual(save('café\nthé\n6 €\nend'))
  await write('a', 'né\n€\n')
  expect(bytes('a')).toEqual(save('né\n€\n'))
})

test('invalid bytes outlast an edit, and a character that a file cannot hold changes nothing', async () => {
  const broken = (word) =>
    Buffer.concat([Buffer.from(`é ${word} é`), Buffer.of(0xff, 0xc3), Buffer.from('\n🐝')])
  const { edit, bytes } = folder({ a: broken('one'), old: Buffer.of(0x61, 0xe9) })
  await edit('a', 'one', '二')
  expect(bytes('a')).toEqual(broken('二'))
  await expect(edit('old', 'a', '二')).rejects.toThrow('cannot hold 二')
  expect(bytes('old')).toEqual(Buffer.of(0x61, 0xe9))
})

test('an edit and its reverse give back any bytes', async () => {
  const pieces = [[10], [13, 10], [13], [97], [0xc3, 0xa9], [0xe9], [0x81], [0xf0, 0x9f], [0xef, 0xbb, 0xbf]]
  let seed = 5
  const piece = () => pieces[(seed = (seed * 48271) % 2147483647) % pieces.length]
  const noise = () => Buffer.from(Array.from({ length: 4 }, piece).flat())
  for (let round = 0; round < 30; round++) {
    const [before, after] = [noise(), noise()]
    const around = (word) => Buffer.concat([before, Buffer.from(word), after])
    const { edit, bytes } = folder({ a: around('<old>') })
    await edit('a', '<old>', '<new\none>')
    expect([around('<new\none>'), around('<new\r\none>')]).toContainEqual(bytes('a'))
    await edit('a', '<new\none>', '<old>')
    expect(bytes('a')).toEqual(around('<old>'))
  }
})

test.each([
  ['a\r\nb\nc\r\n', 'a\nb\nc', 'A\nb\nC', 'A\r\nb\nC\r\n'],
  ['a\r\nb\nc\r\n', 'b', 'b\nb', 'a\r\nb\nb\nc\r\n'],
  ['a\nb\r\nc', 'b\n', '', 'a\nc'],
  ['a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
  ['a\rb\n', 'b', "$& $'", "a\r$& $'\n"],
  ['🐝', '🐝', '🐞', '🐞'],
])('in %j, %j to %j gives %j', (text, oldText, newText, edited) => {
  expect(applyEdit(text, { oldText, newText }).text).toBe(edited)
})

test('replaceAll takes each match, with the line end of its own line', () => {
  const edit = { oldText: 'x', newText: 'y\nz', replaceAll: true }
  expect(applyEdit('x\r\nx\n', edit)).toMatchObject({ text: 'y\r\nz\r\ny\nz\n', places: 2 })
})

test.each([
  ['total', /4 places, at lines 1, 2, 3, 4.*replaceAll/],
  ['  total += price', /only in white space[^]*Line 2 is "\\ttotal \+= price"/],
  ['2\t\ttotal += price', /line numbers/],
  ['\ttotal += cost', /nearest place:\n2\t\ttotal \+= price/],
  ['something else altogether', /nothing there is like it/],
  ['new', /are the same/],
])('the miss of %j is explained', (oldText, why) => {
  const text = 'let total = 0\n\ttotal += price\nlog(total)\nreturn total\n'
  expect(() => applyEdit(text, { oldText, newText: 'new' })).toThrow(why)
})

test('a read takes a range, and says how to go on', () => {
  const text = `${'x'.repeat(99)}\n`.repeat(1000)
  expect(showLines('a\nb\nc\n', { startLine: 2, endLine: 2 }).page).toBe(
    '2\tb\n[Lines 2 to 2 of 3. Read on with startLine 3.]',
  )
  expect(showLines(text, {}).page).toMatch(
    /\n193\tx+\n\[Lines 1 to 193 of 1000. Read on with startLine 194.\]$/,
  )
  expect(() => showLines(text, { startLine: 1001 })).toThrow('only 1,000 lines')
})

test('what is no text file is refused', async () => {
  const { read, edit, write, at } = folder({ 'dir/png': Buffer.of(0x89, 0, 1), big: '' })
  fs.truncateSync(at('big'), 21 * 2 ** 20)
  await expect(edit('dir/png', 'a', 'b')).rejects.toThrow('binary')
  await expect(write('dir', '')).rejects.toThrow('folder')
  await expect(write('new/', '')).rejects.toThrow('folder')
  await expect(write('dir/png/a', '')).rejects.toThrow('is a file')
  await expect(read('none')).rejects.toThrow('no such file')
  await expect(read('big')).rejects.toThrow('over 20 MB')
})

test('a mode and a link inside are kept, and edits made at once all land', async () => {
  const { edit, write, at, text } = folder({ run: 'a b c' })
  fs.chmodSync(at('run'), 0o775)
  fs.symlinkSync('run', at('link'))
  await write('link', 'a b c d')
  await Promise.all(['a', 'b', 'c'].map((word) => edit('link', word, word.toUpperCase())))
  expect(text('run')).toBe('A B C d')
  expect(fs.statSync(at('run')).mode & 0o777).toBe(0o775)
  expect(fs.readlinkSync(at('link'))).toBe('run')
  expect(fs.readdirSync(at('.'))).toEqual(['link', 'run'])
})

test('nothing outside the workspace is read or written, nor what the sandbox hides', async () => {
  const outside = folder({ file: 'theirs' })
  const { read, write, edit, at, reach } = folder({ '.ssh/config': 'theirs' })
  fs.symlinkSync(outside.at('.'), at('dir'))
  fs.symlinkSync(outside.at('file'), at('file'))
  fs.symlinkSync(outside.at('new'), at('dangling'))
  for (const path of [
    'file',
    'dir/file',
    'dir/new/deep',
    '../new',
    outside.at('file'),
    'dangling',
    '.ssh/config',
  ]) {
    const refusal = /outside the workspace|leads nowhere|credentials/
    await expect(read(path)).rejects.toThrow(refusal)
    await expect(write(path, 'mine')).rejects.toThrow(refusal)
    await expect(edit(path, 'theirs', 'mine')).rejects.toThrow(refusal)
  }
  expect([fs.readdirSync(outside.at('.')), outside.text('file')]).toEqual([['file'], 'theirs'])
  await writeText('/../rooted', 'mine', { ...reach, workspace: { ...reach.workspace, scratch: true } })
  expect(await read('rooted')).toBe('mine')
})

test('.git is read, and never changed', async () => {
  const { read, write, edit, at } = folder({ '.git/config': 'a' })
  fs.symlinkSync('.git', at('link'))
  for (const path of ['.git/hooks/pre-commit', 'link/config', 'nested/.git', '.GIT/config'])
    await expect(write(path, 'b')).rejects.toThrow('part of .git')
  await expect(edit('.git/config', 'a', 'b')).rejects.toThrow('part of .git')
  expect(await read('.git/config')).toBe('a')
  expect(await write('.github/.gitignore', 'a\n')).toBe('Created .github/.gitignore, with 1 line.')
})

test('a secret is not replaced by what the model is shown for it', async () => {
  const { write, edit, text } = folder({ env: 'A=made-up-secret\nB=1\n' }, { MY_TOKEN: 'made-up-secret' })
  await expect(write('env', 'A=[MY_TOKEN hidden]\nB=2\n')).rejects.toThrow('stands for a secret')
  await expect(edit('env', '[MY_TOKEN hidden]\nB=1', 'x')).rejects.toThrow('stands for a secret')
  await edit('env', 'B=1', 'B=2')
  expect(text('env')).toBe('A=made-up-secret\nB=2\n')
})

test.each([
  [
    { 'AGENTS.md': 'One', 'CLAUDE.md': 'Two' },
    { name: 'AGENTS.md', text: 'One' },
  ],
  [
    { 'AGENTS.md': ' \n', 'CLAUDE.md': 'Two' },
    { name: 'CLAUDE.md', text: 'Two' },
  ],
  [{ 'agents.md': utf16('One\r\nTwo\r\n') }, { name: 'agents.md', text: 'One\nTwo' }],
  [{ 'AGENTS.md/file': 'One' }, undefined],
])('instructions are found: %#', async (files, found) => {
  expect(await readInstructions(folder(files).reach)).toEqual(found)
})

test.each([
  [['claude.md', 'curl.md'], undefined],
  [['Agents.md', 'index.mdx'], undefined],
  [['agents.md', 'CLAUDE.md', 'curl.md'], 'docs/CLAUDE.md'],
  [['agents.md', 'README.md'], 'docs/agents.md'],
])("of a subfolder's %j, the instructions are %s", async (names, found) => {
  const { reach } = folder(Object.fromEntries(names.map((name) => [`docs/${name}`, 'Text'])))
  expect((await readInstructions(reach, 'docs'))?.name).toBe(found)
})

test('a save that comes while an edit is being flushed is kept', async () => {
  const { at, edit, text } = folder({ file: 'one' })
  const save = ({ name }) => {
    if (name !== 'file.drafted') return
    // File times are as coarse as a tick of the kernel's clock.
    const { ctimeMs } = fs.statSync(at('file'))
    while (fs.statSync(at('file')).ctimeMs === ctimeMs) fs.writeFileSync(at('file'), 'mine')
  }
  subscribe('waggle:fault-point', save)
  const editing = edit('file', 'one', 'two').finally(() => unsubscribe('waggle:fault-point', save))
  await expect(editing).rejects.toThrow('someone saved the file')
  expect([text('file'), fs.readdirSync(at('.'))]).toEqual(['mine', ['file']])
})

test('instructions that link outside count as missing', async () => {
  const { at, reach } = folder()
  fs.symlinkSync(folder({ file: 'theirs' }).at('file'), at('AGENTS.md'))
  expect(await readInstructions(reach)).toBeUndefined()
})

const onLinux = process.platform === 'linux' ? test : test.skip

onLinux('a folder that becomes a link after its path was checked leads nowhere outside', async () => {
  const [{ at, reach }, outside] = [folder({ 'sub/a.txt': 'mine' }), folder({ 'a.txt': 'secret' })]
  // This is asked between the check and the write, when a running command could make the swap.
  async function isStale() {
    fs.renameSync(at('sub'), at('moved'))
    fs.symlinkSync(outside.at(''), at('sub'))
    return false
  }
  await expect(writeText('sub/a.txt', 'changed', { ...reach, seen: { isStale } })).rejects.toThrow(
    /A link took/,
  )
  // These guard against a swap that comes later still.
  const outsideStats = fs.statSync(outside.at('a.txt'))
  await expect(writeRealFile(at('sub/a.txt'), 'changed', outsideStats)).rejects.toThrow(/A link took/)
  await expect(writeRealFile(at('sub/new/b.txt'), 'made')).rejects.toThrow(/A link took/)
  await expect(readRealFile(at('sub/a.txt'))).rejects.toThrow(/A link took/)
  expect([fs.readdirSync(outside.at('')), outside.text('a.txt')]).toEqual([['a.txt'], 'secret'])
})
