import { readdir } from 'node:fs/promises'
import { join, relative, sep } from 'node:path'
import { MAX_FOLDER_INSTRUCTIONS, type InstructionFile } from '../../domain/agent/instructions.js'
import { plainText } from '../../domain/text.js'
import { readText } from './edit.js'
import type { PathScope } from './allowed-paths.js'
import { realInWorkspace } from './named-paths.js'

const NAMES = ['AGENTS.md', 'CLAUDE.md']

/** Other people's code and tools' own data. Instructions there are not the user's. */
const FOREIGN =
  /^(node_modules|bower_components|vendor|third[_-]party|(site|dist)-packages|\.?venv|Pods|\.(git|hive|yarn|pnpm|tox|cache|terraform))$/i

/** Among other pages, `agents.md` or `Claude.md` is a page about that subject. */
const holdsPages = (names: string[]): boolean =>
  names.some((name) => /\.mdx?$/i.test(name) && !/^(agents|claude|readme)\.md$/i.test(name))

/** A command can change thousands of files. */
const MAX_FOLDERS = 200

/**
 * Reads a folder's AGENTS.md or CLAUDE.md. `folder` counts from the workspace's root. A file that is blank, binary or a
 * link out of the workspace counts as missing.
 */
export async function readInstructions(scope: PathScope, folder = ''): Promise<InstructionFile | undefined> {
  const present = (await readdir(join(scope.workspace.root, folder)).catch(() => [])).sort()
  const needsCapitals = folder !== '' && holdsPages(present)
  const named = needsCapitals ? present.filter((name) => /^[A-Z]+\./.test(name)) : present
  const found = NAMES.flatMap((known) => named.filter((name) => name.toLowerCase() === known.toLowerCase()))
  for (const name of found.map((each) => join(folder, each))) {
    const text = plainText(await readText(name, scope).catch(() => '')).trim()
    if (text !== '') return { name, text }
  }
  return undefined
}

/** The instructions of the subfolders that hold these paths, or that they name. The root's are in the prompt. */
export async function instructionsAbove(paths: string[], scope: PathScope): Promise<InstructionFile[]> {
  const { root } = scope.workspace
  const stepsTo = (path: string) => relative(root, path).split(sep).filter(Boolean)
  const isOwn = (path: string) => !stepsTo(path).some((name) => FOREIGN.test(name))
  const named = new Set(
    paths.flatMap((path) => stepsTo(path).map((_, depth, steps) => join(root, ...steps.slice(0, depth + 1)))),
  )
  const folders = new Set(
    [...named]
      .slice(0, MAX_FOLDERS)
      .filter(isOwn)
      .flatMap((path) => realInWorkspace(path, scope) ?? [])
      .filter((path) => path !== root && isOwn(path)),
  )
  const found = await Promise.all(
    [...folders].map((folder) => readInstructions(scope, relative(root, folder))),
  )
  // The one character more shows that a file was cut.
  return found.flatMap((file) =>
    file ? [{ ...file, text: file.text.slice(0, MAX_FOLDER_INSTRUCTIONS.chars + 1) }] : [],
  )
}
