// The sandbox lets commands read most of the disk, which includes this clone's hidden checks and solutions.
// It has no setting that hides a folder, so a wrapper around bubblewrap mounts an empty one over them.
import { spawnSync } from 'node:child_process'
import { mkdir, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { findProgram } from '../dist/adapters/shell/programs.js'
import { TASKS_FOLDER } from './catalogue.js'

const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`

/** Git's objects hold the tasks too. */
function gitFolders() {
  const words = ['rev-parse', '--path-format=absolute', '--git-common-dir']
  const { status, stdout } = spawnSync('git', words, { cwd: TASKS_FOLDER, encoding: 'utf8' })
  return status === 0 ? [stdout.trim()] : []
}

/** Writes the wrapper into `folder`, and gives a PATH that finds it first. */
export async function pathThatHidesTasks(folder, env) {
  const bwrap = findProgram('bwrap', env)
  if (!bwrap) return env.PATH
  const mounts = [TASKS_FOLDER, ...gitFolders()].map((path) => `--tmpfs ${quoted(path)}`)
  // A later mount wins, and `--chdir` follows the sandbox's last.
  const script = `#!/bin/bash
before=()
while [ $# -gt 0 ] && [ "$1" != --chdir ]; do before+=("$1"); shift; done
[ $# -gt 0 ] && before+=(${mounts.join(' ')})
exec ${quoted(bwrap)} "\${before[@]}" "$@"
`
  await mkdir(folder)
  await writeFile(join(folder, 'bwrap'), script, { mode: 0o755 })
  return folder + delimiter + env.PATH
}
