// What release 0.1.0 offers to a script. A name may be added, but none of these may go or change.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import * as waggle from '../../dist/index.js'

const HIVE_METHODS = [
  'run',
  'planAndExecute',
  'planProject',
  'runProject',
  'recoverProject',
  'abandonProject',
  'archivePhase',
  'research',
  'continueResearch',
  'resume',
  'answer',
  'review',
  'cancel',
  'diff',
  'rewind',
  'undoRewind',
  'inspect',
]
const WORKSPACE_METHODS = ['read', 'write', 'has', 'delete', 'list']

const require = createRequire(import.meta.url)
const here = (path: string) => fileURLToPath(new URL(path, import.meta.url))
const lacking = (object, methods) => methods.filter((name) => typeof object[name] !== 'function')

test('the package keeps its name, its command and its entry point', () => {
  expect(require('../../package.json')).toMatchObject({
    name: 'waggle-engine',
    type: 'module',
    bin: { waggle: 'dist/cli/main.js' },
    exports: { '.': { types: './dist/index.d.ts', default: './dist/index.js' } },
  })
})

test('the package exports its released values', () => {
  expect({ ...waggle }).toMatchObject({
    Hive: expect.any(Function),
    Workspace: expect.any(Function),
    WaggleError: expect.any(Function),
    readProject: expect.any(Function),
    PLAN_PATH: '.hive/plan.md',
    PLAN_FS_PATH: '/.hive/plan.md',
  })
})

test('Hive and Workspace have their released methods', () => {
  expect(lacking(new waggle.Hive(), HIVE_METHODS)).toEqual([])
  expect(lacking(new waggle.Workspace({ root: '.' }), WORKSPACE_METHODS)).toEqual([])
})

test('a WaggleError can be made from a message alone', () => {
  const error = new waggle.WaggleError('No such order.')

  expect(error).toBeInstanceOf(Error)
  expect([error.name, error.message]).toEqual(['WaggleError', 'No such order.'])
})

test('a TypeScript program written against the releases compiles with the built declarations', () => {
  const { status, stdout } = spawnSync(
    process.execPath,
    [require.resolve('typescript/bin/tsc'), '--project', here('program')],
    { encoding: 'utf8' },
  )

  expect(stdout).toBe('')
  expect(status).toBe(0)
})

// Other tests run the examples, which proves compatibility only while they stay as released.
test.each(Object.entries(require('./examples.json')))('examples/%s is as released', (name, sha256) => {
  // One comment names a page that has moved since.
  const text = readFileSync(here(`../../examples/${name}`), 'utf8').replace(
    'docs/guide/models',
    'docs/models',
  )

  expect(createHash('sha256').update(text).digest('hex')).toBe(sha256)
})
