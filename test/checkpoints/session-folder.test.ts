import * as fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { changedSince, writeMarker } from '../../src/adapters/checkpoints/copies/changed-files.js'
import { commitAll, git, initGit, lines, newFolder, project, read, write } from './support.js'

test('sessions land side by side, around what the user does meanwhile', async () => {
  const { root, session, land } = await project({ text: lines(1, 2, 3, 4, 5), gone: '' })
  const [a, b] = await Promise.all([session('phase-1/a'), session('../../b')])
  write(a.path, { text: lines('a', 2, 3, 4, 5), gone: null })
  write(b.path, { text: lines(1, 2, 3, 4, 'b') })
  write(root, { mine: 'mine' })
  await expect(a.remove()).rejects.toThrow('not merged')
  expect(await a.open()).toMatchObject({ fresh: false })

  await land(a)
  await land(b)
  expect(read(root)).toEqual({ text: lines('a', 2, 3, 4, 'b'), mine: 'mine' })
  await a.remove()
  expect(fs.existsSync(a.path)).toBe(false)
})

test('text, binary and modify/delete conflicts hold a landing back until each is decided', async () => {
  const { root, session, land } = await project({ text: 'base\n', binary: '\0base', deleted: 'base' })
  const a = await session()
  write(a.path, { text: 'session\n', binary: '\0session', deleted: 'session' })
  write(root, { text: 'user\n', binary: '\0user', deleted: null })
  const all = ['binary', 'deleted', 'text']
  const merged = await a.catchUp()
  expect(merged.conflicts).toEqual(all)
  expect(read(a.path).text).toBe(lines('<<<<<<< SESSION', 'session', '=======', 'user', '>>>>>>> WORKSPACE'))
  expect(await a.catchUp()).toEqual(merged)
  expect((await a.change()).conflicts).toEqual(all)

  write(a.path, { text: 'both\n', binary: '\0both' })
  expect((await a.change()).conflicts).toEqual(['deleted'])
  write(a.path, { 'deleted.waggle-conflict': null })
  await land(a)
  expect(read(root)).toEqual({ text: 'both\n', binary: '\0both', deleted: 'session' })
})

test('a change to .gitignore neither deletes nor adopts a file', async () => {
  const { root, session, land } = await project({ '.gitignore': '.env', '.env': 'secret', notes: 'mine' })
  const a = await session()
  write(a.path, { '.gitignore': 'notes' })
  expect(await land(a)).toEqual([{ path: '.gitignore', change: 'modified' }])
  expect(read(root)).toEqual({ '.gitignore': 'notes', '.env': 'secret', notes: 'mine' })
})

test('a folder gets what a build needs, pointing into itself, and no junk', async () => {
  const { root, session } = await project({
    '.gitignore': 'dist\n*.log\ndata\n',
    'packages/lib/index.js': 'lib',
    'packages/lib/dist/out.js': 'built',
    'packages/lib/node_modules/deep/index.js': 'deep',
    'node_modules/@app/lib': '-> ../../packages/lib',
    'debug.log': '',
    data: '',
    '.ctx/plan.md': '',
  })
  initGit(root)
  fs.truncateSync(join(root, 'data'), 50_000_000)
  const venv = (folder) => ({
    'env/pyvenv.cfg': 'home = /usr/bin',
    'env/bin/pytest': `#!${folder}/env/bin/python`,
    'env/lib/python3.11/site-packages/app.pth': `${folder}/src\n${root}-other`,
  })
  write(root, { ...venv(root), 'node_modules/absolute': `-> ${root}/packages/lib` })
  const a = await session()
  expect(read(a.path)).toEqual({
    '.gitignore': 'dist\n*.log\ndata\n',
    'packages/lib/index.js': 'lib',
    'packages/lib/dist/out.js': 'built',
    'packages/lib/node_modules/deep/index.js': 'deep',
    'node_modules/@app/lib': '-> ../../packages/lib',
    'node_modules/absolute': '-> ../packages/lib',
    ...venv(a.path),
  })
  expect(await a.hasWork()).toBe(false)
})

test('what a session does to ignored files is its work, and reaches other sessions but not the user', async () => {
  const files = {
    '.gitignore': 'logs\n.env',
    '.env': 'A=1',
    'node_modules/old/lib/a.js': 'old',
    'node_modules/same/a.js': '',
  }
  const { root, shadow, session } = await project(files)
  const [b, c] = await Promise.all([session('b'), session('c')])
  write(b.path, {
    'node_modules/@x/tmp/index.js': 'b',
    'src/logs/logger.js': 'new',
    'node_modules/.cache/x': '',
  })
  fs.writeFileSync(join(b.path, 'node_modules/old/lib/a.js'), 'patched')
  await expect(b.remove()).rejects.toThrow('not merged')
  const found = await b.overlay()
  expect(found).toMatchObject({ packages: ['node_modules/@x/tmp', 'node_modules/old'], files: ['src'] })

  await shadow.landings.share({ overlay: await shadow.landings.keep('id', found, []) }, true)
  await c.catchUp()
  const all = {
    ...files,
    'node_modules/old/lib/a.js': 'patched',
    'node_modules/@x/tmp/index.js': 'b',
    'src/logs/logger.js': 'new',
  }
  expect([read(c.path), read((await session('d')).path), read(root)]).toEqual([all, all, files])
  expect(await c.hasWork()).toBe(false)
})

test('an edit right after the copy is seen later, though it keeps the size and time of the file', async () => {
  const { root, session, land } = await project({ text: 'old' })
  const a = await session()
  const file = join(a.path, 'text')
  const { atime, mtime } = fs.statSync(file)
  fs.writeFileSync(file, 'new')
  fs.utimesSync(file, atime, mtime)
  await sleep(1100)
  expect(git(a.path, 'status', '--porcelain')).toBe(' M text\n')
  await land(a)
  expect(read(root)).toEqual({ text: 'new' })
})

test('a file that is too large for a checkpoint is in the copies, and in the trees that land', async () => {
  const { root, shadow, session } = await project({ small: '' })
  const without = await shadow.snapshot()
  write(root, { large: '' })
  fs.truncateSync(join(root, 'large'), 51_000_000)
  expect(fs.statSync(join((await session()).path, 'large')).size).toBe(51_000_000)
  expect(await shadow.changes(without, await shadow.snapshot())).toEqual([{ path: 'large', change: 'added' }])
})

test('a file that is written right after a marker counts as changed', async () => {
  const [folder, records] = [newFolder(), newFolder()]
  for (let round = 0; round < 30; round++) {
    const marker = join(records, `marker${round}`)
    await writeMarker(marker)
    fs.writeFileSync(join(folder, `file${round}`), '')
    expect(await changedSince(folder, [`file${round}`], marker)).toEqual([`file${round}`])
  }
})

test("git in a folder shows its own change and the user's history, and leaves their repository alone", async () => {
  const { root, session } = await project({ a: 'a\n', b: 'b\n' })
  initGit(root)
  commitAll(root)
  git(root, 'tag', 'v1')
  write(root, { b: 'uncommitted\n' })
  const { path } = await session()
  write(path, { a: 'mine\n', 'node_modules/x/a.js': '' })

  expect(git(path, 'status', '--short')).toBe(' M a\n')
  expect(git(path, 'log', '--format=%s', 'HEAD~')).toBe('Start\n')
  expect(git(path, 'describe', '--tags')).toMatch(/^v1-1-/)
  git(path, '-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '-qam', 'Mine')
  expect(git(root, 'log', '--all', '--format=%s')).toBe('Start\n')
})

test("the folder of a monorepo's package lies among the rest of the monorepo", async () => {
  const top = newFolder()
  write(top, { 'base.json': '{}', 'packages/other/a': 'other', 'packages/app/a': 'a\n' })
  initGit(top)
  commitAll(top)
  const { session, land } = await project({}, join(top, 'packages/app'))
  const folder = await session()
  write(folder.path, { a: 'mine\n', new: '' })

  expect(fs.readFileSync(join(folder.path, '../other/a'), 'utf8')).toBe('other')
  expect(git(folder.path, 'status', '--porcelain')).toBe(' M packages/app/a\n?? packages/app/new\n')
  await land(folder)
  await folder.remove()
  expect(read(top)).toEqual({
    'base.json': '{}',
    'packages/other/a': 'other',
    'packages/app/a': 'mine\n',
    'packages/app/new': '',
  })
})

test("a file that appears while a check's copy is made does not pass for an ignored one", async () => {
  const files = { '.gitignore': '.env\n', '.env': 'kept' }
  const { root, shadow } = await project(files)
  const tree = await shadow.snapshot()
  let made = 0
  const writing = setInterval(() => write(root, { [`new-${made++}`]: '' }), 1)
  const seen = await shadow
    .withCheckCopy({ tree, mounted: true }, async ({ workspace }) => read(workspace.root))
    .finally(() => clearInterval(writing))
  expect(seen).toEqual(files)
})

test("a check's copy takes over the last one's packages only if nobody has changed them", async () => {
  const { root, shadow } = await project({ a: '', 'node_modules/x/a.js': 'one', 'node_modules/y/a.js': '' })
  const tree = await shadow.snapshot()
  const inCopy = (files = {}, overlays = []) =>
    shadow.withCheckCopy({ tree, mounted: true, overlays }, async ({ workspace }) => {
      const seen = {
        files: read(workspace.root),
        time: fs.statSync(join(workspace.root, 'node_modules/x/a.js')).ctimeMs,
      }
      write(workspace.root, files)
      return seen
    })
  const first = await inCopy({ litter: '' })
  expect(await inCopy({ 'node_modules/x/a.js': 'by a check' })).toEqual(first)
  expect((await inCopy()).files).toEqual(read(root))
  const folder = newFolder()
  write(folder, { 'node_modules/y/a.js': 'newer', 'node_modules/z/a.js': '' })
  const overlaid = await inCopy({}, [
    { folder, at: Infinity, packages: ['node_modules/y', 'node_modules/z'], files: [] },
  ])
  expect(overlaid.files).toEqual({ ...read(root), ...read(folder) })
  expect(await inCopy()).toEqual({ files: read(root), time: overlaid.time })
  for (const change of [{ 'node_modules/x/a.js': 'two' }, { 'node_modules/y': null }]) {
    write(root, change)
    expect((await inCopy()).files).toEqual(read(root))
  }
})

test.concurrent.each([
  ['before it changes a file', /session\.json$/],
  ['between two files', /\/sessions\/[^/]+\/both$/],
  ['before it records the new base', /applied-\w+\.json$/],
])('catching up survives a kill %s', async (_, pattern) => {
  const { root, session, killed } = await project({ both: 'base\n' })
  const a = await session('a')
  write(a.path, { both: 'session\n', work: 'work' })
  write(root, { both: 'user\n', mine: 'mine' })
  expect(await killed({ session: 'a', method: 'catchUp' }, pattern)).toBe(true)
  expect((await a.catchUp()).conflicts).toEqual(['both'])
  const both = lines('<<<<<<< SESSION', 'session', '=======', 'user', '>>>>>>> WORKSPACE')
  expect(read(a.path)).toEqual({ both, work: 'work', mine: 'mine' })
})
