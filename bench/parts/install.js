// The package as a user gets it: packed, and installed from the registry into an empty folder.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { atMost, printTable } from '../figures.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** What `du -sm` gave for an install of 0.1.0. */
const RELEASED_MB = 477

/** Install scripts that were read, and compile nothing. Any other counts as a compile step. */
const HARMLESS = {
  '@swc/core': 'node postinstall.js', // Checks that its prebuilt addon loads
  protobufjs: 'node scripts/postinstall', // Warns of a version's range
}

const run = async (cwd, program, ...words) => (await promisify(execFile)(program, words, { cwd })).stdout
const readJson = async (...path) => JSON.parse(await readFile(join(...path), 'utf8'))

/** An optional package that failed to build is in the lock file alone. */
async function mayCompile(folder, [path, { hasInstallScript }]) {
  if (existsSync(join(folder, path, 'binding.gyp'))) return true
  if (!existsSync(join(folder, path))) return hasInstallScript === true
  const { name, scripts = {} } = await readJson(folder, path, 'package.json')
  return ['preinstall', 'install', 'postinstall'].some(
    (step) => scripts[step] && scripts[step] !== HARMLESS[name],
  )
}

export default async function install({ node, newFolder }) {
  const folder = await newFolder({ 'package.json': '{}' })
  const packed = await run(ROOT, 'npm', 'pack', '--json', '--pack-destination', folder)
  await run(folder, 'npm', 'install', '--no-audit', '--no-fund', `./${JSON.parse(packed)[0].filename}`)
  const megabytes = parseInt(await run(folder, 'du', '-sm', 'node_modules'))

  const packages = Object.entries((await readJson(folder, 'package-lock.json')).packages)
  const compiled = []
  for (const each of packages) if (await mayCompile(folder, each)) compiled.push(each[0])
  await node([join(folder, 'node_modules/.bin/waggle'), 'list'])

  printTable(['MB', 'Packages that may compile'], [[megabytes, compiled.join(', ') || 'None']])
  return [
    atMost('An install, against that of 0.1.0', megabytes, RELEASED_MB - 1, ' MB'),
    atMost('Its packages that may compile', compiled.length, 0, ''),
  ]
}
