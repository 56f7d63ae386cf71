/** Lands the checked change of a session or an isolated run, and settles a landing that was cut short. */
import { existsSync } from 'node:fs'
import { messageOf, WaggleError } from '../../domain/errors.js'
import { parseReportSections, withRemarks, withRepair } from '../../domain/project/files/report.js'
import type { SessionOutcome } from '../../domain/project/session/outcome.js'
import { oneLine } from '../../domain/text.js'
import {
  hasOpenLandings,
  hasSessionFolders,
  openShadow,
  type Landing,
  type Shadow,
} from '../checkpoints/index.js'
import { isolationRecord } from '../checkpoints/isolation.js'
import { rewindRecords } from '../checkpoints/run-records.js'
import { faultPoint } from '../fault-points.js'
import type { Env } from '../secrets.js'
import type { Store } from '../store/store.js'
import { openCtx } from './ctx.js'
import { changeRows, projectRecords } from './records.js'
import { recordReleasedLanding, stoppedSessions } from './released-landings.js'
import { objectiveOf } from './rows.js'

export interface LandingSite {
  root: string
  shadow: Shadow
  store: Store
}

/** Writes the report of a landed session. */
export async function reportLanding({ root, shadow }: LandingSite, landing: Landing): Promise<void> {
  const { key, reply, remarks, check, overlay } = landing
  const ctx = openCtx(root)
  const files = (await shadow.changes(landing.from, landing.to)).map(({ path }) => path)
  const existing = landing.isRepair && (await ctx.readReport(key))
  await ctx.writeReport(
    key,
    existing
      ? withRepair(existing, { reply, files, remarks })
      : {
          ...parseReportSections(reply),
          ...{ name: key, check, files, remarks, overlay },
          status: landing.verified ? 'completed' : 'completed (unverified)',
          objective: await objectiveOf(ctx, key),
        },
  )
}

/** Adds remarks to a session's outcome in this run, and to its report. */
export async function addRemarks(
  { root, store }: Omit<LandingSite, 'shadow'>,
  { key, uid }: Pick<Landing, 'key' | 'uid'>,
  added: string[],
): Promise<SessionOutcome> {
  const [ctx, entry] = [openCtx(root), projectRecords(root, { store, uid }).outcome(key)]
  const outcome = await entry.require()
  const remarks = [...new Set([...(outcome.remarks ?? []), ...added])]
  const report = await ctx.readReport(key)
  if (report !== undefined)
    await ctx.writeReport(
      key,
      withRemarks(report, (old) => [...old, ...added]),
    )
  await entry.write({ ...outcome, remarks })
  return { ...outcome, remarks }
}

/** Does all that follows from an applied landing, but the commit. It may be repeated. */
async function complete(site: LandingSite, landing: Landing): Promise<void> {
  const { shadow, store } = site
  const { key, uid, head, from, to, at, isRepair, check, passing } = landing
  await shadow.landings.notePassing(passing ?? (check?.passed ? [check.command] : []), landing.unsandboxed)
  await shadow.landings.share(landing, true)
  await shadow.sessionFolder(key).markLanded(landing.own)
  if (head !== undefined) {
    const checkpoint = {
      agent: landing.agent ?? key,
      head,
      call: 'landing' as const,
      committed: landing.commit && true,
      isRepair,
    }
    await rewindRecords(store, uid)
      .checkpoint(checkpoint)
      .create({ ...checkpoint, spans: [{ before: { tree: from, at }, after: { tree: to, at } }] })
  }
  if (landing.agent === undefined) return completeSession(site, landing)
  const record = isolationRecord(store, uid)
  await record.write({ ...(await record.require()), landed: { from, to } })
}

async function completeSession(site: LandingSite, landing: Landing): Promise<void> {
  const { root, store } = site
  const { key, uid, isRepair } = landing
  const outcome = projectRecords(root, { store, uid }).outcome(key)
  const earlier = isRepair ? await outcome.read() : undefined
  await outcome.write({
    key,
    status: 'completed',
    end: earlier?.end ?? (landing.verified ? 'verified' : 'unverified'),
    remarks: [...new Set([...(earlier?.remarks ?? []), ...landing.remarks])],
  })
  const plan = await openCtx(root).readPlan()
  if (!plan.missing) await openCtx(root).changeState({ finalChecks: 'due' })
  // A plan that is missing or broken gets its row once it is mended and run.
  if (plan.errors.length > 0) return
  // The report goes first, because the row unblocks the sessions that read it.
  await reportLanding(site, landing)
  await changeRows(root, [{ key, status: 'completed' }], { store, uid }, `completed ${key}`)
}

async function commit({ root, shadow, store }: LandingSite, landing: Landing): Promise<void> {
  if (!landing.commit) return
  const { key, uid, from, to } = landing
  const id = `${uid}/${key}${landing.isRepair ? `/${landing.id}` : ''}`
  const { uncommitted } = await shadow.commitToUser({ ...landing.commit, id, from, to })
  faultPoint('merge.committed')
  if (uncommitted.length === 0) return
  const why = `${oneLine(uncommitted.join(', '), 300)} is merged but not committed, since git cannot take it apart from your own work`
  const outcome = projectRecords(root, { store, uid }).outcome(key)
  const stored = await outcome.read()
  if (stored) await outcome.write({ ...stored, why })
}

/** What to do about a commit that is still due: make it, leave it for the next project run, or do without. */
type DueCommit = 'make' | 'leave' | 'drop'

async function settle(site: LandingSite, landing: Landing, dueCommit: DueCommit): Promise<void> {
  const { open, closed } = site.shadow.landings.files(landing)
  if (!landing.isCompleted) {
    // This finishes a change that was half applied. One that never began is dropped: its work is still submitted.
    if (!(await site.shadow.wasApplied(landing.id))) return open.remove()
    faultPoint('merge.landed')
    await complete(site, landing)
    if (landing.commit) await open.write({ ...landing, isCompleted: true })
  }
  if (landing.commit && dueCommit === 'leave') return
  if (dueCommit === 'make') await commit(site, landing)
  await closed.write(landing)
  await open.remove()
}

/** Applies and settles a landing, once for each id. `prepare` gives its record, or why it must not land. */
export function land<Refusal extends object>(
  site: LandingSite,
  name: Pick<Landing, 'id' | 'key'>,
  prepare: () => Promise<Landing | Refusal>,
): Promise<{ landing: Landing } | { clashes: string[] } | Refusal> {
  const { shadow } = site
  const { open, closed } = shadow.landings.files(name)
  return shadow.landings.exclusively(async () => {
    const interrupted = await open.read()
    if (interrupted) await settle(site, interrupted, 'make')
    const done = await closed.read()
    if (done) return { landing: done }

    const landing = await prepare()
    if (!('id' in landing)) return landing
    await open.write(landing)
    faultPoint('merge.recorded')
    const { clashes } = await shadow.apply({ id: landing.id, from: landing.from, to: landing.to })
    await settle(site, landing, 'make')
    return clashes.length > 0 ? { clashes } : { landing }
  })
}

/** Settles the landings that a crash or a cancel left open. Returns a notice for each commit that had to be dropped. */
export async function settleLandings(
  root: string,
  { store, env }: { store: Store; env: Env },
  dueCommit: DueCommit,
): Promise<string[]> {
  if (!existsSync(root)) return []
  const stopped = (await hasSessionFolders(root, env)) ? await stoppedSessions(root) : []
  if (stopped.length === 0 && !(await hasOpenLandings(root, env))) return []
  const site = { root, store, shadow: await openShadow(root, env) }
  const { landings } = site.shadow
  return landings.exclusively(async () => {
    const notices: string[] = []
    for (const key of stopped) await recordReleasedLanding(site, key)
    for (const landing of await landings.open())
      await settle(site, landing, dueCommit === 'drop' ? 'drop' : 'leave')
    for (const landing of dueCommit === 'make' ? await landings.open() : []) {
      await settle(site, landing, 'make').catch((error: unknown) => {
        if (!(error instanceof WaggleError)) throw error
        notices.push(`${landing.key} has landed, but is not committed. ${messageOf(error)}`)
        return settle(site, landing, 'drop')
      })
    }
    return notices
  })
}
