// The timeline as pure logic, and replaying on real folders with real git.
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { rewindWarnings, changesToApply, treeChangesOf } from '../../src/domain/rewind/timeline.js'
import { lines, project, read, write } from '../checkpoints/support.js'

const call = (step, [from, start], [to, end], more = {}) => ({
  agent: 'main',
  head: `h${step}`,
  call: 0,
  step,
  spans: [{ before: { tree: from, at: start }, after: { tree: to, at: end }, ...more }],
})
const route = (checkpoints, from, to) =>
  changesToApply(treeChangesOf(checkpoints), { from, to }).map((leg) => leg.from + leg.to)

test('what happens between two calls belongs to neither', () => {
  const checkpoints = [call(2, ['c', 3], ['d', 4]), call(1, ['a', 1], ['b', 2])]
  expect(route(checkpoints, 2, 0)).toEqual(['dc', 'ba'])
  expect(route(checkpoints, 0, 1)).toEqual(['ab'])
})

test('calls that overlap count each change once, and a rewind between them says so', () => {
  const checkpoints = [call(1, ['a', 1], ['d', 4]), call(2, ['b', 2], ['c', 3])]
  expect(route(checkpoints, 2, 0)).toEqual(['dc', 'cb', 'ba'])
  expect(route(checkpoints, 2, 1)).toEqual(['cb'])
  expect(rewindWarnings(checkpoints, { from: 2, to: 1 })).toEqual([expect.stringContaining('Steps 1 and 2')])
  expect(rewindWarnings(checkpoints, { from: 2, to: 0 })).toEqual([])
})

test("a file tool's change is taken out of the command that ran meanwhile, even one that put the file back", async () => {
  const { root, shadow } = await project({ file: 'start', other: 'start' })
  const { tree } = await shadow.checkpoint()
  const old = { bytes: Buffer.from('command'), stats: statSync(join(root, 'file')) }
  const file = await shadow.storeFileChange({ file: join(root, 'file'), old, bytes: Buffer.from('tool') })
  const checkpoints = [
    call(1, [tree, 1], [tree, 3]),
    { agent: 'b', head: 'h', call: 0, step: 2, file: { ...file, at: 2 } },
  ]
  const patches = treeChangesOf(checkpoints).map(async ({ from, to, steps }) => [
    ...steps,
    ...(await shadow.diff(from, to)).match(/^[+-]\w+/gm),
  ])
  expect(await Promise.all(patches)).toEqual([
    [1, '-start', '+command'],
    [2, '-command', '+tool'],
    [1, '-tool', '+start'],
  ])
})

test('a file that a file tool uncovers and edits during a command is not deleted unasked', async () => {
  const { root, shadow } = await project({ '.gitignore': 'local\n', local: 'mine' })
  const { tree: before } = await shadow.checkpoint()
  async function edit(name, text, at) {
    const old = { bytes: Buffer.from(read(root)[name]), stats: statSync(join(root, name)) }
    const file = await shadow.storeFileChange({ file: join(root, name), old, bytes: Buffer.from(text) })
    write(root, { [name]: text })
    return { agent: 'b', head: `h${at}`, call: 0, step: at, file: { ...file, at } }
  }
  const edits = [await edit('.gitignore', '\n', 2), await edit('local', 'edited', 3)]
  const command = call(1, [before, 1], [(await shadow.checkpoint(before)).tree, 4])

  const changes = changesToApply(treeChangesOf([command, ...edits]), { from: 3, to: 0 })
  expect((await shadow.replay(changes)).clashes).toEqual(['local'])
})

/** Makes a step's change and then the user's, and reverses the step. */
async function reversed(start, step, mine, { restore = false, unsure = false } = {}) {
  const { root, shadow } = await project(start)
  const before = await shadow.snapshot()
  write(root, step)
  const after = (await shadow.checkpoint(before)).tree
  write(root, mine)
  const { from, clashes, settle } = await shadow.replay([{ from: after, to: before, unsure }])
  const to = await settle(restore ? clashes : [])
  expect(await shadow.apply({ id: 'rewind', from, to })).toEqual({ clashes: [] })
  return { clashes, files: read(root) }
}

test('line ends, bytes, links and modes come back', async () => {
  const start = { 'é.txt': '\uFEFFá\r\n2\r\n3\r\n4\r\n', link: '-> é.txt', tool: '#!/bin/sh', bin: '\0a' }
  const step = { 'é.txt': '\uFEFFrun\r\n2\r\n3\r\n4\r\n', link: '-> tool', tool: null, bin: '\0b' }
  expect(await reversed(start, step, { 'é.txt': '\uFEFFrun\r\n2\r\n3\r\nmine\r\n', bin: '\0c' })).toEqual({
    clashes: ['bin'],
    files: { ...start, 'é.txt': '\uFEFFá\r\n2\r\n3\r\nmine\r\n', bin: '\0c' },
  })
})

test('a file that a step only uncovered is not deleted', async () => {
  const start = { '.gitignore': lines('.env', 'out/'), '.env': 'key', 'out/a': 'a', notes: 'n' }
  const step = { '.gitignore': lines('notes'), added: 'x' }
  expect(await reversed(start, step, {})).toEqual({ clashes: [], files: start })
})

test("a folder that holds a file of the user's gives way only when they say so", async () => {
  const changes = [{ a: 'file' }, { a: null, 'a/run': 'run' }, { 'a/mine': 'mine' }] as const
  expect(await reversed(...changes)).toEqual({ clashes: ['a'], files: { 'a/mine': 'mine' } })
  expect((await reversed(...changes, { restore: true })).files).toEqual({ a: 'file' })
})

test("changes that may be the user's need a decision", async () => {
  expect(await reversed({}, { a: 'whose?' }, {}, { unsure: true })).toEqual({
    clashes: ['a'],
    files: { a: 'whose?' },
  })
})
