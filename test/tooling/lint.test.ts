// Lints a small tree of good and bad files with the project's rules of architecture.
import { spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'

const MODULES = ['domain/a', 'adapters/a', 'activities/a', 'workflows/a', 'temporal/a', 'worker/a', 'worker']
  .concat('client/a', 'client/index', 'index', 'cli/a')
  .map((name) => `${name}.js`)
const WORKER_SIDE = ['domain/a.js', 'adapters/a.js', 'temporal/a.js', 'worker/a.js']
const FRONT_END = ['domain/a.js', 'worker.js', 'client/index.js', 'cli/a.js']

/** The modules whose values each layer may import. */
const ALLOWED = {
  domain: ['domain/a.js'],
  adapters: ['domain/a.js', 'adapters/a.js'],
  activities: ['domain/a.js', 'adapters/a.js', 'activities/a.js'],
  workflows: ['domain/a.js', 'workflows/a.js'],
  temporal: ['domain/a.js', 'adapters/a.js', 'temporal/a.js'],
  worker: [...WORKER_SIDE, 'activities/a.js'],
  client: [...WORKER_SIDE, 'worker.js', 'client/a.js', 'client/index.js'],
  cli: FRONT_END,
  servers: FRONT_END,
}
const FORMS = {
  static: (path: string) => `import { a } from '../${path}'`,
  dynamic: (path: string) => `await import('../${path}')`,
  reexport: (path: string) => `export * from '../${path}'`,
}

const SNIPPETS: [file: string, code: string, brokenRule?: string][] = [
  ['workflows/types.ts', "import type { A } from '../activities/a.js'"],
  ['workflows/inline.ts', "import { type A } from '../activities/a.js'", 'no-import-type-side-effects'],
  ['domain/types.ts', "import type { A } from '../adapters/a.js'", 'no-restricted-paths'],
  ['domain/io.ts', "import 'node:fs'", 'no-restricted-imports'],
  ['workflows/io.ts', "await import('fs')", 'no-restricted-syntax'],
  ['adapters/provider.ts', "await import('@ai-sdk/openai')"],
  ['activities/provider.ts', "await import('@ai-sdk/openai')", 'no-restricted-syntax'],
  ['adapters/temporal.ts', "import '@temporalio/client'", 'no-restricted-imports'],
  ['cli/temporal.ts', "import '@temporalio/client'", 'no-restricted-imports'],
  ['domain/one.ts', "import { two } from './two.js'\nexport const one = two", 'no-cycle'],
  ['domain/two.ts', "import { three } from './three.js'\nexport const two = three", 'no-cycle'],
  ['domain/three.ts', "export const three = () => import('./one.js')", 'no-cycle'],
  ['client/text.ts', "say('Run `waggle list`.')", 'no-restricted-syntax'],
  ['workflows/template.ts', 'say(`waggle resume ${id}`)', 'no-restricted-syntax'],
  ['domain/any-command.ts', 'say(`waggle ${command}`)', 'no-restricted-syntax'],
  ['domain/prose.ts', "say('Waggle keeps ~/.waggle private, as waggle-engine does.') // waggle list"],
  ['domain/commands.ts', "export const list = 'waggle list'"],
  ['cli/text.ts', "say('waggle list')"],
]

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'waggle-lint-')))
afterAll(() => fs.rmSync(root, { recursive: true, force: true }))
const problems = new Map<string, { ruleId: string; line: number }[]>()

beforeAll(() => {
  const repository = (path: string) => join(import.meta.dirname, '../..', path)
  function write(path: string, text: string) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true })
    fs.writeFileSync(join(root, path), text)
  }
  write('package.json', '{ "type": "module" }')
  write('project.js', fs.readFileSync(repository('eslint.config.js'), 'utf8'))
  write('eslint.config.js', "export { architecture as default } from './project.js'")
  fs.symlinkSync(repository('node_modules'), join(root, 'node_modules'))
  for (const path of MODULES) write(`src/${path.replace(/js$/, 'ts')}`, 'export const a = 1')
  for (const layer of Object.keys(ALLOWED))
    for (const [form, line] of Object.entries(FORMS))
      write(`src/${layer}/${form}.ts`, MODULES.map(line).join('\n'))
  for (const [file, code] of SNIPPETS) write(`src/${file}`, code)

  const eslint = ['node_modules/eslint/bin/eslint.js', '--format', 'json', 'src']
  const { stdout, stderr } = spawnSync(process.execPath, eslint, { cwd: root, encoding: 'utf8' })
  expect(stderr).toBe('')
  for (const { filePath, messages } of JSON.parse(stdout))
    problems.set(relative(join(root, 'src'), filePath), messages)
})

describe.each(Object.keys(FORMS))('a %s import', (form) => {
  test.each(Object.entries(ALLOWED))('in %s reaches only the layers that it may', (layer, allowed) => {
    const refusedLines = problems.get(`${layer}/${form}.ts`).map(({ line }) => line)
    expect(MODULES.filter((_, index) => !refusedLines.includes(index + 1)).sort()).toEqual(allowed.toSorted())
  })
})

test.each(SNIPPETS.map(([file, code, rule]) => ({ file, code, rule })))(
  '$file breaks: $rule',
  ({ file, rule }) => {
    expect(problems.get(file).map(({ ruleId }) => ruleId.split('/').at(-1))).toEqual(rule ? [rule] : [])
  },
)
