import * as fs from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { newFolder, project, read, write } from './support.js'

const FROM = { edit: 'old', 'folder/x': 'x', file: 'file' }
const TO = { edit: 'new', folder: '-> edit', 'file/y': '#!y' }

async function change(from = FROM, to = TO) {
  const made = await project(from)
  const [fromTree, toTree] = await Promise.all([made.treeOf(from), made.treeOf(to)])
  return { ...made, request: { id: 'a', from: fromTree, to: toTree } }
}

test('keeps a private file private, and repeats nothing for the same id', async () => {
  const { root, shadow, request } = await change()
  fs.chmodSync(join(root, 'edit'), 0o600)
  expect(await shadow.apply(request)).toEqual({ clashes: [] })
  expect(read(root)).toEqual(TO)
  expect(fs.statSync(join(root, 'edit')).mode & 0o777).toBe(0o600)
  write(root, { edit: 'old' })
  expect(await shadow.apply(request)).toEqual({ clashes: [] })
  expect(read(root).edit).toBe('old')
})

test("changes nothing where an edit, an ignored file or a link of the user's is in the way", async () => {
  const { root, shadow, request } = await change(
    { ...FROM, 'moved/gone': 'x' },
    { ...TO, 'a.log': 'x', 'out/x': 'x' },
  )
  const outside = newFolder()
  write(outside, { gone: 'x' })
  const link = `-> ${outside}`
  write(root, {
    '.gitignore': '*.log',
    'a.log': 'mine',
    'folder/b.log': 'mine',
    edit: 'mine',
    out: link,
    moved: link,
  })
  const before = read(root)
  expect((await shadow.apply(request)).clashes).toEqual(['a.log', 'edit', 'folder', 'moved/gone', 'out/x'])
  expect(read(root)).toEqual(before)
  expect(read(outside)).toEqual({ gone: 'x' })
})
;(process.getuid() === 0 ? test.skip : test)('undoes its changes when a file cannot be written', async () => {
  const from = { a: 'old', 'locked/b': 'old' }
  const { root, shadow, request } = await change(from, { a: 'new', 'locked/b': 'new' })
  fs.chmodSync(join(root, 'locked'), 0o555)
  await expect(shadow.apply(request)).rejects.toThrow('as it was')
  fs.chmodSync(join(root, 'locked'), 0o755)
  expect(read(root)).toEqual(from)
})

test.concurrent.each([
  ['the journal', /journal\.json$/, 1],
  ['a deletion', /\/folder\/x$/, 1],
  ['a draft', /\.apply\.waggle-draft$/, 2],
  ['the last file', /\/folder$/, 1],
])('a kill after %s is finished by the next call', async (_, pattern, nth) => {
  const { root, shadow, request, killed } = await change()
  expect(await killed({ method: 'apply', input: request }, pattern, nth)).toBe(true)
  expect(await shadow.snapshot()).toBe(request.to)
  expect(read(root)).toEqual(TO)
})

test('an edit made after a kill is kept and the rest undone, through a second kill', async () => {
  const { root, shadow, request, killed } = await change({ a: 'old', b: 'old' }, { a: 'new', b: 'new' })
  expect(await killed({ method: 'apply', input: request }, /\/a$/)).toBe(true)
  write(root, { b: 'mine' })
  expect(await killed({ method: 'snapshot' }, /journal\.json$/)).toBe(true)
  expect(await shadow.apply(request)).toEqual({ clashes: ['b'] })
  expect(read(root)).toEqual({ a: 'old', b: 'mine' })
})

test('of processes that race to change one file, one wins whole', async () => {
  const { root, treeOf, killed, request } = await change({ a: 'old' }, { a: '1', 1: '' })
  const other = { ...request, id: 'b', to: await treeOf({ a: '2', 2: '' }) }
  await Promise.all([request, other].map((input) => killed({ method: 'apply', input }, /never/)))
  expect([
    { a: '1', 1: '' },
    { a: '2', 2: '' },
  ]).toContainEqual(read(root))
})

test('any change is made whole or not at all, and never costs the user an edit', async () => {
  const { shadow, treeOf } = await project()
  const collide = (a, b) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`)
  const put = (files, [name, content]) => ({
    ...Object.fromEntries(Object.entries(files).filter(([other]) => !collide(name, other))),
    [name]: content,
  })
  const name = fc.constantFrom('a', 'b', 'c', 'a/a', 'a/b', 'b/a', 'a/a/a')
  const file = fc.tuple(name, fc.constantFrom('1', '2', '#!', '-> a', '-> ..'))
  const files = fc.array(file, { minLength: 1, maxLength: 5 }).map((all) => all.reduce(put, {}))
  const outcomes = new Set()

  const property = fc.asyncProperty(files, files, fc.option(name, { freq: 3 }), async (from, to, mine) => {
    const folder = newFolder()
    const before = mine ? put(from, [mine, 'mine']) : from
    write(folder, before)
    const trees = await Promise.all([treeOf(from), treeOf(to)])
    const { clashes } = await shadow.apply({ id: 'a', from: trees[0], to: trees[1], folder })
    const expected = { ...before }
    if (clashes.length === 0) {
      for (const path in { ...from, ...to }) if (from[path] !== to[path]) expected[path] = to[path]
    }
    expect(read(folder)).toEqual(expected)
    if (mine) expect(expected[mine]).toBe('mine')
    else expect(clashes).toEqual([])
    outcomes.add(clashes.length === 0)
  })
  await fc.assert(property, { seed: 7, numRuns: 20 })
  expect(outcomes.size).toBe(2)
})
