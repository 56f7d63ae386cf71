/** What marks a conflict in a session's folder, and when it counts as resolved. */
import { existsSync } from 'node:fs'
import { readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { CONFLICT_NOTE } from '../ignore-rules.js'
import { entryAt } from '../disk.js'
import { type BytePath, obstacleTo, pathIn, statIn, fromBytePath } from '../names.js'

export const SIDES: [string, string] = ['SESSION', 'WORKSPACE']
const MARKER = /^(<{7,} SESSION|>{7,} WORKSPACE)\b/m

/** `noted` is set for a file that cannot hold markers: its version as the merge left it. */
export const conflictSchema = z.object({ name: z.string(), noted: z.string().optional() })
export type Conflict = z.infer<typeof conflictSchema>

const noteOf = (folder: string, name: BytePath): string | Buffer => pathIn(folder, name + CONFLICT_NOTE)
const versionOf = async (folder: string, name: BytePath): Promise<string> =>
  (await entryAt(folder, name)) ?? 'absent'

async function holdsMarkers(folder: string, name: BytePath): Promise<boolean> {
  return (
    (await statIn(folder, name))?.isFile() === true &&
    MARKER.test(await readFile(pathIn(folder, name), 'latin1'))
  )
}

/** A binary, deleted or moved file gets a note beside it, so that neither side wins without a decision. */
export async function markConflict(folder: string, root: string, name: BytePath): Promise<Conflict> {
  if (await holdsMarkers(folder, name)) return { name }
  const hasFolder =
    (await obstacleTo(folder, name)) === undefined && existsSync(pathIn(folder, name.replace(/[^/]*$/, '')))
  if (!hasFolder) return { name }
  await rm(noteOf(folder, name), { force: true })
  await writeFile(
    noteOf(folder, name),
    `This session and the workspace both changed ${fromBytePath(name)}, in ways that markers cannot show:
it is binary, or one side deleted or moved it. The workspace's version, if any, is ${join(root, fromBytePath(name))}.
To resolve this, change or delete the file. To keep it as it is here, delete this note.
`,
    { flag: 'wx' },
  )
  return { name, noted: await versionOf(folder, name) }
}

export async function stillOpen(folder: string, conflicts: Conflict[]): Promise<Conflict[]> {
  const isOpen = async ({ name, noted }: Conflict): Promise<boolean> =>
    noted === undefined
      ? holdsMarkers(folder, name)
      : existsSync(noteOf(folder, name)) && noted === (await versionOf(folder, name))
  const open = await Promise.all(conflicts.map(isOpen))
  return conflicts.filter((_, n) => open[n])
}
