/** What a git tree does not hold of a folder: permissions beyond the executable bit, and empty folders. */
import { lstatSync, readdirSync } from 'node:fs'
import { chmod, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { ownFolders } from './ignore-rules.js'
import { obstacleTo, parentsOf, pathIn, statIn, type BytePath } from './names.js'
import { timeSlicer } from './time-slicer.js'
import type { Repository } from './repository.js'
import { editsBetween, namesIn } from './trees.js'

export const layoutSchema = z.object({
  /** Only those that a new file or folder would not get anyway. */
  modes: z.array(z.tuple([z.string(), z.int()])),
  emptyFolders: z.array(z.string()),
})
export type Layout = z.infer<typeof layoutSchema>

function entriesIn(root: string, folder: BytePath): { name: BytePath; isFolder: boolean }[] {
  try {
    return readdirSync(pathIn(root, folder), { withFileTypes: true, encoding: 'latin1' }).map((entry) => ({
      name: (folder && `${folder}/`) + entry.name,
      isFolder: entry.isDirectory(),
    }))
  } catch {
    return [{ name: folder, isFolder: false }]
  }
}

/** The folder and those in it, or undefined if it holds a file at any depth. */
function emptyTree(root: string, folder: BytePath): BytePath[] | undefined {
  const entries = entriesIn(root, folder)
  if (entries.some(({ isFolder }) => !isFolder)) return undefined
  const found = [folder]
  for (const { name } of entries) {
    const inner = emptyTree(root, name)
    if (!inner) return undefined
    found.push(...inner)
  }
  return found
}

/** `tree` is the workspace's present snapshot. The calls are synchronous, which is several times faster. */
export async function readLayout(repository: Repository, tree: string): Promise<Layout> {
  const { root, gitDir } = repository
  const files = await namesIn(repository, tree)
  const folders = new Set(
    [...new Set(files.map((name) => name.slice(0, name.lastIndexOf('/') + 1)))].flatMap(parentsOf),
  )
  const left = ['.git', ...ownFolders(repository, root)]
  const yieldIfDue = timeSlicer()
  const emptyFolders: BytePath[] = []
  for (const folder of ['', ...folders]) {
    for (const { name, isFolder } of entriesIn(root, folder))
      if (isFolder && !folders.has(name) && !left.includes(name))
        emptyFolders.push(...(emptyTree(root, name) ?? []))
    await yieldIfDue()
  }

  // The shadow repository was made under the same umask as restored files are.
  const usual = lstatSync(join(gitDir, 'refs')).mode & 0o777
  const modes: Layout['modes'] = []
  for (const name of [...files, ...folders, ...emptyFolders]) {
    const stats = lstatSync(pathIn(root, name), { throwIfNoEntry: false })
    const mode = (stats?.mode ?? usual) & 0o777
    if (!stats?.isSymbolicLink() && mode !== usual && mode !== (usual & 0o666)) modes.push([name, mode])
    const pause = yieldIfDue()
    if (pause) await pause
  }
  return { modes, emptyFolders }
}

/** After the change from `from` to `to`: brings back empty folders, and the modes of what that change wrote. */
export async function restoreLayout(
  repository: Repository,
  { modes, emptyFolders }: Layout,
  { from, to }: { from: string; to: string },
): Promise<void> {
  const { root } = repository
  const written = (await editsBetween(repository, from, to))
    .filter(({ after }) => after)
    .map(({ name }) => name)
  const existed = new Set((await namesIn(repository, from)).flatMap(parentsOf))
  for (const name of emptyFolders) {
    if ((await obstacleTo(root, name)) !== undefined || (await statIn(root, name))) continue
    await mkdir(pathIn(root, name), { recursive: true })
    written.push(name)
  }
  const made = new Set([...written, ...written.flatMap(parentsOf).filter((name) => !existed.has(name))])
  for (const [name, mode] of modes.filter(([each]) => made.has(each))) {
    const stats = (await obstacleTo(root, name)) === undefined ? await statIn(root, name) : undefined
    // The tree decides whether a file is executable.
    if (stats && !stats.isSymbolicLink() && (stats.mode & 0o100) === (mode & 0o100))
      await chmod(pathIn(root, name), mode)
  }
}
