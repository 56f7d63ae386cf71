// Makes dist/ match src/. It runs before everything that uses dist/, and returns at once if nothing changed.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const ROOT = fileURLToPath(new URL('..', import.meta.url))
// The workflow bundle holds dependencies too, so npm's record of what is installed counts as an input.
const INPUTS = ['src', 'scripts', 'tsconfig.json', 'package.json', 'node_modules/.package-lock.json']
/** The hashes of the last build's inputs and outputs. */
const STAMP = 'dist/.build.json'
/** `npx tsc` updates its cache too, and emits nothing. */
const NOT_OUTPUTS = [STAMP, 'dist/.tsbuildinfo']

const at = (path) => join(ROOT, path)

function filesIn(path) {
  const stats = statSync(at(path), { throwIfNoEntry: false })
  if (!stats?.isDirectory()) return stats ? [path] : []
  return readdirSync(at(path)).flatMap((name) => filesIn(`${path}/${name}`))
}

const outputs = () => filesIn('dist').filter((path) => !NOT_OUTPUTS.includes(path))
const isOfPage = (path) => /^(src|dist)\/web\//.test(path)

// By content, since a checkout or a copy can give a changed file any modification time.
function hashOf(files) {
  const hash = createHash('sha256')
  for (const path of files.toSorted()) hash.update(`\0${path}\0`).update(readFileSync(at(path)))
  return hash.digest('hex')
}

function readStamp() {
  try {
    return JSON.parse(readFileSync(at(STAMP), 'utf8'))
  } catch {
    return {}
  }
}

/** tsc leaves behind the output of a source that was deleted or moved. */
function removeOrphans() {
  for (const path of outputs()) {
    const source = path.replace(/^dist/, 'src').replace(/\.(js|d\.ts)$/, '.ts')
    if (!existsSync(at(source))) rmSync(at(path))
  }
}

function run(script, ...args) {
  // On stderr, since `npm pack --json` and `jest --json` own stdout.
  const { status } = spawnSync(process.execPath, [script, ...args], { cwd: ROOT, stdio: ['ignore', 2, 2] })
  if (status !== 0) process.exit(1)
}

const stamp = readStamp()
const inputFiles = INPUTS.flatMap(filesIn)
const inputs = hashOf(inputFiles)
const engineInputs = hashOf(inputFiles.filter((path) => !isOfPage(path)))
const isIntact = stamp.outputs === hashOf(outputs())

if (!isIntact || stamp.inputs !== inputs) {
  // An incremental tsc would not restore an output that was edited or deleted.
  if (!isIntact) rmSync(at('dist'), { recursive: true, force: true })
  if (!isIntact || stamp.engineInputs !== engineInputs) {
    run(createRequire(import.meta.url).resolve('typescript/bin/tsc'), '--noEmit', 'false')
    removeOrphans()
    for (const name of ['workflows', 'vendored', 'command']) run(at(`scripts/bundle-${name}.js`))
  }
  run(at('scripts/bundle-page.js'))
  writeFileSync(at(STAMP), JSON.stringify({ inputs, engineInputs, outputs: hashOf(outputs()) }))
}
