import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { checkShadow, openShadow } from '../../src/adapters/checkpoints/index.js'
import { commitAll, git, initGit, newFolder, project, read, write } from './support.js'

const EMPTY = '4b825dc642cb6eb9a060e54bf8d69288fbee4904'
const covered = async (shadow) =>
  (await shadow.changes(EMPTY, await shadow.snapshot())).map(({ path }) => path)
const stamps = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .map((name) => [name, fs.statSync(join(folder, `${name}`)).mtimeMs])

test('covers what the user tracks or does not ignore, and leaves their .git alone', async () => {
  const { root, shadow } = await project({
    '.gitignore': '*.log\r\n',
    'kept.log': '',
    'other.log': '',
    'private.txt': '',
    'new.txt': '',
    '.ctx/plan.md': '',
    '.hive/plan.md': '',
    'a/node_modules/x/index.js': '',
    'py/pyvenv.cfg': '',
    'py/bin/pip': '',
  })
  initGit(root)
  write(root, { '.git/info/exclude': 'private.txt\n' })
  git(root, 'add', '-f', 'kept.log', '.ctx')
  const before = stamps(join(root, '.git'))
  expect(await covered(shadow)).toEqual(['.gitignore', 'kept.log', 'new.txt'])
  write(root, { '.gitignore': '*.log\nnew.txt\n', 'kept.log': null })
  expect(await covered(shadow)).toEqual(['.gitignore'])
  expect(stamps(join(root, '.git'))).toEqual(before)
})

test('a workspace within a repository follows the rules above it, unless they ignore it', async () => {
  const top = newFolder()
  initGit(top)
  write(top, { '.gitignore': 'dist/\n/packages/*/out\n/a.txt\nscratch\n' })
  const files = { 'a.txt': '', 'dist/x': '', 'out/x': '' }
  expect(await covered((await project(files, join(top, 'packages/app'))).shadow)).toEqual(['a.txt'])
  expect(await covered((await project(files, join(top, 'scratch'))).shadow)).toEqual(Object.keys(files))
})

test('keeps bytes, modes, links and odd names, whatever attributes say', async () => {
  const files = {
    '.gitattributes': '* text=auto eol=lf ident working-tree-encoding=UTF-16\n',
    'crlf.txt': '\uFEFFa\r\n$Id: x $\r\n',
    run: '#!/bin/sh\n',
    link: '-> nowhere',
    '-rf': 'x',
    ':(glob)*': 'x',
    'new\nline\t"quote" ': 'x',
    'git~1/日本語': 'x',
  }
  const { shadow } = await project(files)
  const folder = newFolder()
  await shadow.apply({ id: 'a', from: EMPTY, to: await shadow.snapshot(), folder })
  expect(read(folder)).toEqual(files)
})
;(process.platform === 'linux' ? test : test.skip)('keeps a name that is not UTF-8', async () => {
  const { root, shadow } = await project()
  fs.writeFileSync(Buffer.from(`${root}/caf\xe9`, 'latin1'), 'x')
  const folder = newFolder()
  await shadow.apply({ id: 'a', from: EMPTY, to: await shadow.snapshot(), folder })
  expect(fs.readdirSync(folder, 'latin1')).toEqual(['caf\xe9'])
})

test('sees an edit of the same size at once, inside a nested repository too', async () => {
  const { root, shadow } = await project({ 'lib/a.txt': 'one\n' })
  initGit(join(root, 'lib'))
  commitAll(join(root, 'lib'))
  const from = await shadow.snapshot()
  fs.writeFileSync(join(root, 'lib/a.txt'), 'two\n')
  const to = await shadow.snapshot()
  expect(await shadow.changes(from, to)).toEqual([{ path: 'lib/a.txt', change: 'modified' }])
  expect(await shadow.diff(from, to)).toContain('-one\n+two\n')
})

test('leaves out a WAGGLE_HOME that lies inside', async () => {
  const { root, env } = await project({ a: '' })
  const shadow = await openShadow(root, { ...env, WAGGLE_HOME: join(root, 'x/[home]') })
  const session = shadow.sessionFolder('a')
  await session.open()
  expect(await covered(shadow)).toEqual(['a'])
  expect(read(session.path)).toEqual({ a: '' })
})

test('its trees outlive garbage collection and a damaged index', async () => {
  const { root, env, shadow } = await project({ a: 'one' })
  const first = await shadow.snapshot()
  write(root, { a: 'two' })
  const second = await shadow.snapshot()
  const inShadows = (folder) => join(folder, fs.readdirSync(folder)[0])
  const folder = inShadows(join(env.WAGGLE_HOME, 'shadows'))
  git(join(folder, 'git'), 'gc', '-q', '--prune=now')
  write(inShadows(join(folder, 'folders')), { index: 'damaged' })
  expect(await shadow.snapshot()).toBe(second)
  expect(await shadow.diff(first, second)).toContain('-one')

  write(folder, { 'shadow.json': '{"format":2}' })
  await expect(openShadow(root, env)).rejects.toThrow('from a newer Waggle')
})

test('refuses a home folder, the root, a missing folder, and a git that is missing or old', async () => {
  const { root, env } = await project()
  await expect(openShadow(env.HOME, env)).rejects.toThrow('home folder')
  await expect(openShadow('/', env)).rejects.toThrow('home folder')
  await expect(openShadow(join(root, 'no'), env)).rejects.toThrow('is gone')
  const PATH = newFolder()
  await expect(checkShadow(root, { ...env, PATH })).rejects.toThrow('Git was not found. Install git 2.38')
  write(PATH, { git: '#!/bin/sh\necho git version 2.34.1\n' })
  await expect(openShadow(root, { ...env, PATH })).rejects.toThrow('2.34.1 is too old')
})

test('a snapshot that builds on earlier ones is the same as a first one', async () => {
  const { root, shadow, env } = await project({ a: 'one', 'b/c': 'two' })
  const changes = [
    () => write(root, { a: 'uno' }),
    () => fs.chmodSync(join(root, 'a'), 0o755),
    () => write(root, { '.gitignore': 'b\n' }),
    () => write(root, { '.gitignore': 'x\n' }),
    () => fs.rmSync(join(root, 'b'), { recursive: true }),
    () => write(root, { b: 'now a file' }),
    () => ['a', 'b', '.gitignore'].forEach((name) => fs.rmSync(join(root, name))),
  ]
  for (const change of changes) {
    const before = await shadow.snapshot()
    change()
    const first = await (await openShadow(root, { ...env, WAGGLE_HOME: newFolder() })).snapshot()
    expect(first).not.toBe(before)
    expect([await shadow.snapshot(), await shadow.snapshot()]).toEqual([first, first])
  }
})

test.each([
  ['ui/button.ts', 'ui/Button.ts'],
  ['ui', 'UI'],
])('on a disk that ignores case, a rewind takes back the rename of %s to %s', async (from, to) => {
  const { root, env } = await project({ 'ui/button.ts': 'text' })
  initGit(root)
  commitAll(root)
  const script = fileURLToPath(new URL('any-case.js', import.meta.url))

  expect(execFileSync(process.execPath, [script, root, from, to], { env, encoding: 'utf8' })).toBe('[]\n')
  expect(read(root)).toEqual({ 'ui/button.ts': 'text' })
})
