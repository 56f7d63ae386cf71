/** A crash leaves a draft beside the file that it was to replace. Steps note theirs, so the next worker can clear them. */
import { AsyncLocalStorage } from 'node:async_hooks'
import { randomUUID } from 'node:crypto'
import { mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises'
import { join, sep } from 'node:path'
import { codeOf } from '../../domain/errors.js'

const homes = new AsyncLocalStorage<string>()

const notesIn = (home: string): string => join(home, 'drafts')

// Tidiness is worth no failure.
const ignore = () => undefined

export const isDraft = (name: string): boolean => name.endsWith('.waggle-draft')

export const notingDrafts = <Result>(home: string, work: () => Result): Result => homes.run(home, work)

/** Gives the function to call once the draft has gone. Those inside `WAGGLE_HOME` are in nobody's way. */
export async function noteDraft(draft: string): Promise<() => Promise<void>> {
  const home = homes.getStore()
  if (home === undefined || draft.startsWith(home + sep)) return () => Promise.resolve()
  const note = join(notesIn(home), `${process.pid}.${randomUUID()}`)
  await symlink(draft, note).catch(() =>
    mkdir(notesIn(home))
      .then(() => symlink(draft, note))
      .catch(ignore),
  )
  return () => rm(note).catch(ignore)
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) !== 'ESRCH'
  }
}

/** Removes the drafts of processes that have died. */
export async function clearDrafts(home: string): Promise<void> {
  for (const name of await readdir(notesIn(home)).catch(() => [])) {
    if (isAlive(parseInt(name))) continue
    const note = join(notesIn(home), name)
    const draft = await readlink(note).catch(() => '')
    if (isDraft(draft)) await rm(draft).catch(ignore)
    await rm(note).catch(ignore)
  }
}
