// A copy of the built package, so that its cache is its own.
import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { isBuiltin } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { cli } from '../support/cli.js'
import { scriptedModel, type Provider } from '../support/scripted-model/index.js'

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'waggle-bundle-')))
afterAll(() => fs.rmSync(root, { recursive: true, force: true }))
for (const name of ['dist/cli', 'package.json'])
  fs.cpSync(builtFile(`../${name}`), join(root, name), { recursive: true })
fs.symlinkSync(builtFile('../node_modules'), join(root, 'node_modules'))

const node = (...args: string[]) =>
  execFileSync(process.execPath, args, {
    cwd: root,
    env: { WAGGLE_HOME: join(root, 'home') },
    encoding: 'utf8',
  })

test('the code cache is made once, replaced when it is cut short, and not needed', () => {
  const down = () => JSON.parse(node('dist/cli/main.js', 'down', '--json')) as unknown
  const folder = join(root, '.cache')
  const first = down()
  const [name = ''] = fs.readdirSync(folder)
  const cache = () => fs.statSync(join(folder, name))
  const made = cache()
  expect([down(), cache().ino]).toEqual([first, made.ino])

  fs.truncateSync(join(folder, name), 1000)
  expect(down()).toEqual(first)
  expect(cache().size).toBeGreaterThan(1000)
  expect(fs.readdirSync(folder)).toEqual([name])

  fs.rmSync(folder, { recursive: true })
  fs.writeFileSync(folder, 'No folder can be made here.')
  expect(down()).toEqual(first)
})

test('each package that the bundle leaves out is a dependency, and loads with `require`', () => {
  const read = (path: string) => fs.readFileSync(join(root, path), 'utf8')
  const { dependencies } = JSON.parse(read('package.json')) as { dependencies: object }
  const required = read('dist/cli/bundle/program.cjs').matchAll(/(?<![\w'`])require\(\s*"([^"]+)"\)/g)
  const packages = [...new Set([...required].map(([, name = '']) => name))].filter(
    (name) => !name.startsWith('node:') && !isBuiltin(name),
  )

  expect(packages).toContain('pg')
  expect(Object.keys(dependencies)).toEqual(
    expect.arrayContaining(packages.flatMap((name) => /^(?:@[^/]+\/)?[^/]+/.exec(name) ?? [])),
  )
  node('-e', `${JSON.stringify(packages)}.forEach((name) => require(name))`)
})

// The model is a scripted test double. Other tests reach the providers' SDKs through the library's modules.
test.concurrent.each<Provider>(['anthropic', 'openai-responses', 'google', 'azure', 'bedrock', 'vertex'])(
  'the bundled command calls a model of %s',
  async (provider) => {
    const model = await scriptedModel(['Done.'], { provider })
    const { json } = await cli([], { WAGGLE_BASE_URL: undefined, ...model.env })
    const result = await json('run', 'Look around', '--no-plan').finally(model.close)
    expect(result).toMatchObject({ code: 0, response: 'Done.' })
  },
)
