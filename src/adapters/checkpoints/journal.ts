/**
 * Changes a folder from one tree to another, all or nothing. The journal is written before the first file
 * changes, and becomes the receipt after the last. Whoever next uses the folder finishes an open one.
 */
import { existsSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { z } from 'zod'
import { messageOf, WaggleError } from '../../domain/errors.js'
import { faultPoint } from '../fault-points.js'
import { hashOf } from '../hash.js'
import { flushParents, makeEdit, pruneParents, removeTempFile, editStatus } from './disk.js'
import { type BytePath, obstacleTo } from './names.js'
import { recordFile } from './records.js'
import { recordsOf, type Repository } from './repository.js'
import { type FileEdit, editsBetween, unpack } from './trees.js'

const journalSchema = z.object({
  id: z.string(),
  undoing: z.boolean(),
  edits: z.array(z.object({ name: z.string(), before: z.string().optional(), after: z.string().optional() })),
})
type Journal = z.infer<typeof journalSchema>

export interface ApplyRequest {
  id: string
  from: string
  to: string
  folder: string
}

const MAX_OPEN_FILES = 16

export const journalPath = (repository: Pick<Repository, 'folder'>, folder: string): string =>
  join(recordsOf(repository, folder), 'journal.json')
const receiptPath = (repository: Repository, folder: string, id: string): string =>
  join(recordsOf(repository, folder), `applied-${hashOf(id)}.json`)

/** Locks the folder, finishes any interrupted change to it, and runs `work`. */
export function withFolder<T>(
  repository: Repository,
  folder: string,
  work: (scratch: string) => Promise<T>,
): Promise<T> {
  return repository.locked(folder, async (scratch) => {
    const open = await recordFile(journalPath(repository, folder), journalSchema).read()
    if (open) await finish(repository, folder, open, scratch)
    return work(scratch)
  })
}

export const wasApplied = (repository: Repository, folder: string, id: string): Promise<boolean> =>
  withFolder(repository, folder, () => Promise.resolve(existsSync(receiptPath(repository, folder, id))))

/** Returns the clashes. If there are any, nothing has changed, and the id can be used again. */
export function apply(repository: Repository, { id, from, to, folder }: ApplyRequest): Promise<BytePath[]> {
  return withFolder(repository, folder, async (scratch) => {
    if (existsSync(receiptPath(repository, folder, id))) return []
    const edits = await editsBetween(repository, from, to)
    const deleted = new Set(edits.filter(({ after }) => !after).map(({ name }) => name))
    const touched = new Set(edits.map(({ name }) => name))
    const statuses = await pLimit(MAX_OPEN_FILES).map(edits, async (edit) => {
      // A file behind a link that the user made may look deleted, but is not.
      const obstacle = await obstacleTo(folder, edit.name)
      return obstacle === undefined || touched.has(obstacle) ? editStatus(folder, edit, deleted) : 'clash'
    })
    const clashes = edits.filter((_, n) => statuses[n] === 'clash').map(({ name }) => name)
    if (clashes.length > 0) return clashes

    const journal = { id, undoing: false, edits: edits.filter((_, n) => statuses[n] === 'possible') }
    await recordFile(journalPath(repository, folder), journalSchema).write(journal)
    faultPoint('merge.journaled', folder)
    return finish(repository, folder, journal, scratch)
  })
}

async function finish(
  repository: Repository,
  folder: string,
  journal: Journal,
  scratch: string,
): Promise<BytePath[]> {
  const path = journalPath(repository, folder)
  const undo = async (): Promise<void> => {
    await recordFile(path, journalSchema).write({ ...journal, undoing: true })
    const reversed = journal.edits.map(({ name, before, after }) => ({ name, before: after, after: before }))
    await makeEdits(repository, folder, reversed, join(scratch, 'old'))
    await rm(path)
  }
  if (journal.undoing) return undo().then(() => [])

  const clashes = await makeEdits(repository, folder, journal.edits, join(scratch, 'new')).catch(
    async (error: unknown) => {
      await undo()
      throw new WaggleError(
        `Could not change ${folder}, so it is as it was: ${messageOf(error)}. Fix that, and try again.`,
        { code: 'setup' },
      )
    },
  )
  if (clashes.length > 0) await undo()
  else await rename(path, receiptPath(repository, folder, journal.id))
  faultPoint('merge.applied', folder)
  return clashes
}

/** Makes each edit that is possible, and returns the paths of the others. Deletions go first, to make room. */
async function makeEdits(
  repository: Repository,
  folder: string,
  edits: FileEdit[],
  staging: string,
): Promise<BytePath[]> {
  const source = await unpack(
    repository,
    edits.map(({ after }) => after),
    staging,
  )
  const deletions = edits.filter(({ after }) => !after)
  const recased = new Set(edits.filter(({ after }) => after).map(({ name }) => name.toLowerCase()))
  const clashes: BytePath[] = []
  for (const { name } of edits) await removeTempFile(folder, name)
  for (const edit of [...deletions, ...edits.filter(({ after }) => after)]) {
    if (!(await makeEdit(folder, edit, source))) clashes.push(edit.name)
    // A folder that is to come back in another letter case must go first.
    if (!edit.after && recased.has(edit.name.toLowerCase())) await pruneParents(folder, edit.name)
    faultPoint('merge.edited', folder)
  }
  for (const { name } of deletions) await pruneParents(folder, name)
  await flushParents(
    folder,
    edits.map(({ name }) => name),
  )
  return clashes
}
