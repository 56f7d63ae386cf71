/** The working copy of an isolated run. The turns of a conversation hand one copy on, with any work that has not landed. */
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { PLAN_PATH } from '../../domain/agent/plan-file.js'
import { WaggleError } from '../../domain/errors.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Env } from '../secrets.js'
import type { Store } from '../store/store.js'
import { checkShadow, type Shadow } from './index.js'
import { changeSchema, rewindRecords } from './run-records.js'

const isolationSchema = z.object({
  runId: z.string(),
  /** Names the copy among the workspace's session folders. */
  key: z.string(),
  path: z.string(),
  /** The work of earlier turns that had not landed when this run began. */
  inherited: changeSchema.optional(),
  landed: changeSchema.optional(),
  /** The follow-up that has the copy now, and the unlanded change that it took up. */
  passedTo: z.object({ runId: z.string(), uid: z.string(), change: changeSchema.optional() }).optional(),
  isRemoved: z.boolean().optional(),
})
type Isolation = z.infer<typeof isolationSchema>

/** This record says whether a run has landed. Its memo cannot: a run may be cancelled while it lands. */
export const isolationRecord = (store: Store, uid: string) =>
  store.entry(`runs/${uid}/isolation`, isolationSchema)

export async function requireCopyable(workspace: WorkspaceRef | undefined, env: Env): Promise<void> {
  if (!workspace || workspace.scratch)
    throw new WaggleError(
      'An isolated run works in a copy of a folder. Name one with `workspace` (--workspace).',
    )
  await checkShadow(workspace.root, env)
}

interface Site {
  store: Store
  shadow: Shadow
}

/** Runs `work` with the run's record, while no other run takes its copy over or removes it. */
async function withRecord<Result>(
  { store, shadow }: Site,
  uid: string,
  work: (record: Isolation) => Promise<Result>,
): Promise<Result | undefined> {
  const entry = isolationRecord(store, uid)
  const key = (await entry.read())?.key
  return key === undefined ? undefined : shadow.withLock(key, async () => work(await entry.require()))
}

/** The change that is in the run's copy, or was when a follow-up took the copy. Undefined if there is none to read. */
export const unlandedChange = (site: Site, uid: string) =>
  withRecord(site, uid, async ({ key, path, passedTo }) =>
    !passedTo && existsSync(path) ? site.shadow.sessionFolder(key).change() : passedTo?.change,
  )

async function isRewound(store: Store, uid: string): Promise<boolean> {
  const { stack = [] } = (await rewindRecords(store, uid).rewinds.read()) ?? {}
  return (stack.at(-1)?.to ?? 0) < (stack[0]?.from ?? 0)
}

/**
 * What a follow-up inherits from a run that has ended. It gets no `key`, and needs a new copy, if another
 * follow-up has that run's, or the user has rewound the work in it. Undefined if that run was not isolated.
 */
export const takeOverCopy = (site: Site, uid: string, heir: { runId: string; uid: string }) =>
  withRecord(site, uid, async (record): Promise<Partial<Pick<Isolation, 'key' | 'inherited'>>> => {
    const { key, passedTo } = record
    if (await isRewound(site.store, uid)) return { inherited: record.inherited }
    if (passedTo) return { key: passedTo.uid === heir.uid ? key : undefined, inherited: passedTo.change }
    const folder = site.shadow.sessionFolder(key)
    const change = (await folder.hasWork()) ? await folder.change() : undefined
    await isolationRecord(site.store, uid).write({ ...record, passedTo: { ...heir, change } })
    return { key, inherited: change }
  })

/**
 * For a run that is over: removes its copy, unless that holds work or, with `keepsPlan`, a plan.
 * Returns the path of a copy that stays.
 */
export const releaseCopy = (site: Site, uid: string, { dryRun = false, keepsPlan = false } = {}) =>
  withRecord(site, uid, async (record) => {
    const { key, path, passedTo } = record
    if (passedTo) return undefined
    const folder = site.shadow.sessionFolder(key)
    if ((await folder.hasWork()) || (keepsPlan && holdsPlan(path))) return path
    if (dryRun) return undefined
    await folder.remove()
    await isolationRecord(site.store, uid).write({ ...record, isRemoved: true })
    return undefined
  })

export const holdsPlan = (copy: string): boolean => existsSync(join(copy, PLAN_PATH))
