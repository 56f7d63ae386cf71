// Checkpoints build on the last one without git's help. Git's own full snapshot is what they must equal.
import { spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { openShadow } from '../../src/adapters/checkpoints/index.js'
import { obstacleTo, statIn, toBytePath } from '../../src/adapters/checkpoints/names.js'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { commitAll, git, initGit, newFolder, project, write } from './support.js'

const EMPTY = '4b825dc642cb6eb9a060e54bf8d69288fbee4904'
const FOLDERS = [
  '',
  '',
  'a/',
  'a/b/',
  'a/b/c/',
  'a.b/',
  'out/',
  'out/x/',
  'é [x]/',
  'a/node_modules/',
  '.ctx/',
]
const FILES = ['a', 'b', 'x', 'x.log', 'keep.log', 'out', ':(glob)*', '日本', 'x.waggle-draft']
const RULES = ['*.log', '!keep.log', 'out/', '/a/b', 'x', '*', '!*/', 'b/**', '!node_modules', '*.cfg', '日*']

function changesIn(root, seed) {
  let state = seed
  const pick = (choices) => choices[(state = (state * 48271) % 2147483647) % choices.length]
  const folder = () => pick(FOLDERS)
  const file = () => folder() + pick(FILES)
  const at = (name) => join(root, name)
  const rules = () => `${pick(RULES)}\n${pick(RULES)}\n`
  const text = () => pick(['one', 'two', '', '#!/bin/sh', '-> x', '-> nowhere'])
  const create = () => write(root, { [file()]: text() })
  const inPlace = () => fs.writeFileSync(at(file()), pick(['uno', 'dos']), { flag: 'r+' })
  const changes = [
    ...[create, create, create, create, inPlace, inPlace, inPlace],
    () => write(root, { [file()]: null }),
    () => write(root, { [pick(FOLDERS.slice(2)).slice(0, -1)]: pick([null, 'a file', `-> ${newFolder()}`]) }),
    () => fs.mkdirSync(at(folder()), { recursive: true }),
    () => fs.chmodSync(at(file()), pick([0o755, 0o700])),
    () => fs.renameSync(at(file()), at(file())),
    () => fs.renameSync(at(pick(FOLDERS.slice(2))), at(pick(FOLDERS.slice(2)))),
    () => fs.writeFileSync(at(`${folder()}.gitignore`), rules()),
    () => write(root, { [`${folder()}.gitignore`]: null }),
    () => write(root, { [`${folder()}pyvenv.cfg`]: pick(['', null, null]) }),
    () => write(root, { [`${pick(['', '..', 'a', 'out'])}/.git/info/exclude`]: rules() }),
    () => fs.writeFileSync(at('../.gitignore'), rules()),
    () => initGit(at(folder())),
    () => write(root, { [`${folder()}.git`]: null }),
    () => git(root, 'add', '-f', '.'),
    () => git(at(folder()), 'add', '-f', '.'),
    () => git(root, 'rm', '-rf', '--cached', '.'),
  ]
  return {
    pick,
    file,
    /** Many a change is impossible, for want of its file or folder. */
    change() {
      try {
        pick(changes)()
      } catch {
        // The next may be possible.
      }
    },
  }
}

const SEED = Number(process.env.SEED ?? 1)
const ROUNDS = Number(process.env.ROUNDS ?? 60)

test.each([
  ['few files, which are compared in this process', 0],
  ['many files, which git compares', 2100],
])(
  'after random changes to a folder of %s, a checkpoint equals a full snapshot',
  async (_, count) => {
    const top = newFolder()
    initGit(top)
    const many = Array.from({ length: count }, (_, n) => [`many/${n % 20}/${n}`, `${n}`])
    const start = {
      ...Object.fromEntries(many),
      'many/.gitignore': '!*\n',
      'a/b/x': 'one',
      'out/x.log': 'one',
    }
    const { root, env, shadow } = await project(start, join(top, 'workspace'))
    const full = await openShadow(root, { ...env, WAGGLE_HOME: newFolder() })
    const { pick, file, change } = changesIn(root, SEED * 7919 + count)
    const trees = new Set()

    for (let round = 0; round < ROUNDS; round++) {
      for (let left = pick([1, 2, 5]); left > 0; left--) change()
      // Only a stamp that is older than a tick of the clock is trusted.
      if (pick([true, true, false])) await sleep(30)

      // As a file tool does, with no scan since those changes.
      const name = file()
      const isFree = !(await obstacleTo(root, toBytePath(name))) && !(await statIn(root, toBytePath(name)))
      let recorded
      if (isFree && pick([true, false])) {
        recorded = !!(await shadow.storeFileChange({ file: join(root, name), bytes: Buffer.from('new') }))
        // The write may fail.
        if (pick([true, true, false])) write(root, { [name]: 'new' })
        else recorded = undefined
      }

      const [{ tree }, expected] = [await shadow.checkpoint(), await full.snapshot()]
      const listed = (await full.changes(EMPTY, expected)).map((each) => each.path)
      if (tree !== expected)
        expect([round, (await shadow.changes(EMPTY, tree)).map((each) => each.path)]).toEqual([round, listed])
      expect([round, tree]).toEqual([round, expected])
      if (recorded !== undefined)
        expect([round, name, recorded]).toEqual([round, name, listed.includes(name)])
      trees.add(tree)
    }
    expect(trees.size).toBeGreaterThan(3)
    const [name] = fs.readdirSync(join(env.WAGGLE_HOME, 'shadows'))
    git(join(env.WAGGLE_HOME, 'shadows', name, 'git'), 'fsck', '--strict', '--no-dangling')
  },
  600_000,
)

test('a checkpoint follows a file that grows too large, and another process that takes a snapshot', async () => {
  const { root, shadow } = await project({ big: 'small', other: 'one' })
  initGit(root)
  commitAll(root)
  const { tree: first } = await shadow.checkpoint()
  fs.truncateSync(join(root, 'big'), 51e6)
  for (const { tree, skipped } of [await shadow.checkpoint(), await shadow.checkpoint()]) {
    expect(await shadow.changes(first, tree)).toEqual([{ path: 'big', change: 'deleted' }])
    expect(skipped).toEqual([{ path: 'big', why: 'large' }])
  }
  write(root, { big: 'small', other: 'two' })
  const second = await shadow.snapshot()
  expect(await shadow.checkpoint()).toEqual({ tree: second, skipped: [] })
})

test('a file that is away just while git reads it, as when an editor saves, is in the next checkpoint', async () => {
  const { root, env } = await project(
    Object.fromEntries(Array.from({ length: 2100 }, (_, n) => [`f${n}`, 'x'])),
  )
  const [bin, realGit] = [newFolder(), `PATH='${env.PATH}'; git "$@"`]
  write(bin, {
    git: `#!/bin/sh
case "$*" in *bigFileThreshold*) /bin/mv f1 ${bin}; ${realGit}; mv ${bin}/f1 .; exit;; esac
${realGit}`,
  })
  const shadow = await openShadow(root, { ...env, PATH: bin })
  const [first, second] = [await shadow.checkpoint(), await shadow.checkpoint()]
  expect(await shadow.changes(first.tree, second.tree)).toEqual([{ path: 'f1', change: 'added' }])
})

test('a folder is not taken for empty while the process is out of descriptors', () => {
  const root = newFolder()
  write(root, { 'src/a': 'a' })
  const script = `
    import { openSync } from 'node:fs'
    import { readFolder } from ${JSON.stringify(builtFile('adapters/checkpoints/listing.js'))}
    try { for (;;) openSync('/dev/null') } catch {}
    try { readFolder(process.argv[1], 'src/') } catch ({ code }) { process.exit(code === 'EMFILE' ? 7 : 1) }`
  const node = [process.execPath, '--input-type=module', '-e', script, root]
  expect(spawnSync('sh', ['-c', 'ulimit -n 512; exec "$@"', 'sh', ...node]).status).toBe(7)
})
