// The checkpoints of the file tools, which take no snapshot. The model is a scripted test double.
import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { hashOf } from '../../src/adapters/hash.js'
import { commitAll, git, initGit, read, write } from '../checkpoints/support.js'
import { call, calls, delegate, harness, shell, until } from '../support/harness.js'

const { hive, scenario, env } = await harness({
  agents: [{ name: 'writer', description: 'Writes', systemPrompt: 'You are the writer.' }],
})
const edit = (path, oldText, newText) => call('__edit__', { path, oldText, newText })
const create = (path, content) => call('__write__', { path, content })
const shadowOf = (root) => join(env.WAGGLE_HOME, 'shadows', hashOf(root, 12))

test.concurrent(
  "writes among commands and the user's edits are told apart, and ignored files stay out",
  async () => {
    const { id, at, workspace } = scenario([
      calls(
        edit('list', 'a', 'A'),
        edit('link', 'sh', 'bash'),
        create('deep/er/new', 'new'),
        edit('list', 'none', 'x'),
      ),
      () => {
        write(root, { list: 'A\nb\nc\nd\nmine\n', mine: 'mine', '.gitignore': '*.env\nlate\n' })
        return calls(
          create('late', 'secret'),
          edit('old.env', 'key', 'secret'),
          edit('kept.env', 'one', 'two'),
        )
      },
      calls(edit('list', 'c', 'C'), shell('echo more >> deep/er/new'), edit('deep/er/new', 'more', 'most')),
      'Done.',
    ])
    const { root } = workspace
    const start = {
      '.gitignore': '*.env\n',
      list: 'a\nb\nc\nd\ne\n',
      tool: '#!/bin/sh\n',
      link: '-> tool',
      'old.env': 'key',
      'kept.env': 'one',
    }
    write(root, start)
    initGit(root)
    git(root, 'add', '-f', 'kept.env')
    commitAll(root)
    await hive.run('Work', at)
    const end = read(root)

    const { files, patch } = await hive.diff(id)
    expect(files.map(({ path }) => path)).toEqual(['deep/er/new', 'kept.env', 'list', 'tool'])
    expect(patch).not.toMatch(/^[+-]mine|mode 100644\nnew mode/m)
    const gitDir = join(shadowOf(root), 'git')
    git(gitDir, 'gc', '-q', '--prune=now')
    expect(
      execFileSync('git', ['cat-file', '--batch-all-objects', '--batch'], { cwd: gitDir }).includes('secret'),
    ).toBe(false)

    expect(await hive.rewind(id, { to: 0 })).toMatchObject({ status: 'complete', clashes: [] })
    expect(read(root)).toEqual({
      ...start,
      ...{ '.gitignore': '*.env\nlate\n', list: 'a\nb\nc\nd\nmine\n', mine: 'mine' },
      ...{ late: 'secret', 'old.env': 'secret' },
    })
    expect(fs.existsSync(join(root, 'deep'))).toBe(false)
    await hive.rewind(id, { to: 4 })
    expect(read(root)).toEqual(end)
  },
)

test.concurrent("a write during another agent's long command is rewound by itself", async () => {
  const { id, at, workspace } = scenario((request) => {
    if (request.turn > 0) return 'Done.'
    const name = request.messages[0].text
    if (name === 'Work') return calls(delegate('writer', 'a'), delegate('writer', 'b'))
    if (name === 'a') return calls(shell('echo a > a; until grep -q b a; do sleep 0.1; done; echo z > z'))
    return until(() => workspace.has('a') && workspace.read('a')).then(() => calls(edit('a', 'a', 'b')))
  })
  await hive.run('Work', at)

  await hive.rewind(id, { to: 2 })
  expect(read(workspace.root)).toEqual({ a: 'a\n', z: 'z\n' })
  await hive.rewind(id, { to: 0 })
  expect(read(workspace.root)).toEqual({})
})

test.concurrent(
  'the first snapshot is taken while the model thinks, and what you edit after it stays yours',
  async () => {
    const { id, at, workspace } = scenario([
      async () => {
        await until(() => fs.existsSync(join(shadowOf(root), 'folders', hashOf(root, 12), 'index')))
        write(root, { 'many/0': 'mine' })
        fs.writeFileSync(join(root, 'key'), 'private', { mode: 0o600 })
        return calls(shell('rm many/0 many/1 key'))
      },
      'Done.',
    ])
    const { root } = workspace
    // Enough to be stored in a pack.
    const start = Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`many/${n}`, `file ${n}`]))
    write(root, start)
    await hive.run('Work', at)

    await hive.rewind(id, { to: 0 })
    expect(read(root)).toEqual({ ...start, 'many/0': 'mine', key: 'private' })
    expect(fs.statSync(join(root, 'key')).mode & 0o777).toBe(0o600)
  },
)
