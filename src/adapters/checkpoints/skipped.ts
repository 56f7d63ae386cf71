/** Files that a snapshot leaves out, so that one file does not cost all the others their checkpoint. */
import { accessSync, constants, lstatSync } from 'node:fs'
import { z } from 'zod'
import { codeOf } from '../../domain/errors.js'
import { fromBytePath, pathIn, type BytePath } from './names.js'

/** Each version of a file is stored whole, so a large one that keeps changing would fill the disk. */
const MAX_FILE_MB = 50

export const skippedSchema = z.object({ path: z.string(), why: z.enum(['unreadable', 'large']) })
export type Skipped = z.infer<typeof skippedSchema>

export function whySkipped(folder: string, name: BytePath, isLimited: boolean): Skipped | undefined {
  try {
    const stats = lstatSync(pathIn(folder, name))
    if (!stats.isFile()) return undefined
    if (isLimited && stats.size > MAX_FILE_MB * 1_000_000) return { path: fromBytePath(name), why: 'large' }
    accessSync(pathIn(folder, name), constants.R_OK)
    return undefined
  } catch (error) {
    const isGone = codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR'
    return isGone ? undefined : { path: fromBytePath(name), why: 'unreadable' }
  }
}

export const skippedNotice = ({ path, why }: Skipped): string =>
  `${path} ${why === 'large' ? `is over ${MAX_FILE_MB} MB` : 'cannot be read'}, so checkpoints leave it out, and a rewind leaves it as it is.`
