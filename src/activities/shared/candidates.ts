/** The steps from a working copy to the workspace, which project sessions and isolated runs share. */
import type { Landing, Overlay, SessionFolder, Shadow } from '../../adapters/checkpoints/index.js'
import { hashOf } from '../../adapters/hash.js'
import { remarksOnUnlanded, whatToSupply } from '../../domain/checks/unlanded.js'
import { needsRemark } from '../../domain/project/session/final.js'
import { conflictFailure, type SessionFailure } from '../../domain/project/session/outcome.js'

/** What the workspace would be with a working copy's change. */
export interface Candidate {
  /** The tree without the change, and with it. */
  from: string
  tree: string
  /** The snapshot of the copy. It differs from `tree` if others' changes were merged in. */
  own: string
  /** The same for the same change, whatever it is put on. */
  changeId: string
}

/** Merges a copy's change with the tree `from`. It changes no folder. */
export async function stackChange(
  shadow: Shadow,
  { from: base, to: own, conflicts: unresolved }: Awaited<ReturnType<SessionFolder['change']>>,
  from: string,
): Promise<{ candidate: Candidate } | { setback: SessionFailure }> {
  const [{ tree, conflicts }, patch] = await Promise.all([
    shadow.merge({ base, ours: own, theirs: from }),
    shadow.diff(base, own),
  ])
  const setback = conflictFailure([...new Set([...unresolved, ...conflicts])])
  if (setback) return { setback }
  return { candidate: { from, tree, own, changeId: hashOf(patch, 12) } }
}

/** What earlier landings, and then this copy, did to ignored files. */
export const overlaysFor = async (shadow: Shadow, key: string): Promise<Overlay[]> =>
  [...(await shadow.overlays()), await shadow.sessionFolder(key).overlay()].flatMap((each) => each ?? [])

/** The trees of a landing's record. `clashes` names what has changed since the check, unless `despiteEdits`. */
export async function treesOfLanding(
  shadow: Shadow,
  { from, tree: to, own }: Omit<Candidate, 'changeId'>,
  despiteEdits: boolean,
): Promise<Pick<Landing, 'from' | 'to' | 'own' | 'before' | 'after'> | { clashes: string[] }> {
  const before = await shadow.snapshot()
  if (before !== from && !despiteEdits)
    return { clashes: (await shadow.changes(from, before)).map(({ path }) => path) }
  const { tree: after } = await shadow.merge({ base: from, ours: before, theirs: to })
  return { from, to, own, before, after }
}

/** Copies a working copy's changes to ignored files to where they outlast it, and says what the user must supply. */
export async function keepUnlanded(
  shadow: Shadow,
  { id, key, from, to, own }: Pick<Landing, 'id' | 'key' | 'from' | 'to' | 'own'>,
  checkNeedsThem: boolean | undefined,
): Promise<Pick<Landing, 'overlay' | 'remarks'>> {
  const [changes, unlanded] = await Promise.all([
    shadow.changes(from, to),
    shadow.sessionFolder(key).overlay(own),
  ])
  const files = changes.map(({ path }) => path)
  const overlay = unlanded && (await shadow.landings.keep(id, unlanded, files))
  if (!checkNeedsThem) return { overlay, remarks: overlay ? remarksOnUnlanded(overlay) : [] }
  const all = [...(await shadow.overlays()), ...(overlay ? [overlay] : [])]
  return { overlay, remarks: [needsRemark(whatToSupply(all))] }
}
