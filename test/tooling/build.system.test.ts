// The real build script, with the real tsc and options, on a project of a few lines.
import { spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'

const repository = (path: string) => join(import.meta.dirname, '../..', path)
const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'waggle-build-')))
afterAll(() => fs.rmSync(root, { recursive: true, force: true }))

const read = (path: string) => fs.readFileSync(join(root, path), 'utf8')
const remove = (path: string) => fs.rmSync(join(root, path))
function write(path: string, text: string) {
  fs.mkdirSync(dirname(join(root, path)), { recursive: true })
  fs.writeFileSync(join(root, path), text)
}
const node = (...args: string[]) => spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8' })
const build = () => expect(node('scripts/build.js')).toMatchObject({ status: 0, stderr: '' })
const scripts = () =>
  fs
    .readdirSync(join(root, 'dist'), { recursive: true, encoding: 'utf8' })
    .filter((path) => /\.[jt]s$/.test(path))
    .sort()
const bundles = () => read('bundled.log').length

beforeAll(() => {
  // The smallest library that tsc accepts, which it checks in a fraction of the time.
  const compilerOptions = { lib: ['ES5'], types: [] }
  write('tsconfig.json', JSON.stringify({ extends: './base.json', compilerOptions }))
  write('base.json', fs.readFileSync(repository('tsconfig.json'), 'utf8'))
  write('package.json', '{ "type": "module" }')
  for (const path of ['scripts/build.js', 'test/support/global-setup.js', 'test/support/environment.js'])
    write(path, fs.readFileSync(repository(path), 'utf8'))
  // A test double for webpack: it copies one module, and counts its runs.
  write(
    'scripts/bundle-workflows.js',
    `import fs from 'node:fs'
     fs.copyFileSync('dist/flow.js', 'dist/workflow-bundle.js')
     fs.appendFileSync('bundled.log', '.')`,
  )
  for (const name of ['vendored', 'command', 'page']) write(`scripts/bundle-${name}.js`, '')
  write('node_modules/.package-lock.json', '{}')
  fs.symlinkSync(repository('node_modules/typescript'), join(root, 'node_modules/typescript'))
  write('src/flow.ts', 'export const version = 1')
  write('src/old/name.ts', 'export {}')
  build()
})

test('a fresh build is confirmed, and not made again', () => {
  const before = bundles()
  write('src/flow.ts', read('src/flow.ts'))
  build()
  expect(bundles()).toBe(before)
})

test('an edit reaches the bundle, though it keeps its size and time, and `tsc` saw it first', () => {
  const { atime, mtime } = fs.statSync(join(root, 'src/flow.ts'))
  write('src/flow.ts', 'export const version = 2')
  fs.utimesSync(join(root, 'src/flow.ts'), atime, mtime)
  expect(node('node_modules/typescript/bin/tsc').status).toBe(0)
  build()
  expect(read('dist/workflow-bundle.js')).toContain('version = 2')
})

test('a moved source leaves nothing behind', () => {
  fs.renameSync(join(root, 'src/old'), join(root, 'src/new'))
  build()
  expect(scripts()).toEqual(['flow.d.ts', 'flow.js', 'new/name.d.ts', 'new/name.js', 'workflow-bundle.js'])
})

test('an output that was edited, deleted or added is put right', () => {
  const [before, flow] = [scripts(), read('dist/flow.js')]
  write('dist/flow.js', 'edited')
  remove('dist/new/name.js')
  write('dist/stray.js', '')
  build()
  expect([scripts(), read('dist/flow.js')]).toEqual([before, flow])
})

test('an upgraded dependency is bundled again', () => {
  const before = bundles()
  write('node_modules/.package-lock.json', '{ "packages": {} }')
  build()
  expect(bundles()).toBe(before + 1)
})

test("jest's set-up builds first, and runs no test while the source does not compile", () => {
  write('src/flow.ts', 'export const version: string = 3')
  const setUp = "import('./test/support/global-setup.js').then((module) => module.default())"
  for (let attempt = 0; attempt < 2; attempt++)
    expect(node('-e', setUp)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/src\/flow\.ts.*TS2322[^]*The build failed, so no test ran/),
    })
})
