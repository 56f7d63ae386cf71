/**
 * Only for runs that release 0.1.0 started. It kept no record of a landing, so one that a crash cut short gets its record
 * here, from the session's folder and its run's data. Otherwise the next run would do that session again.
 */
import { textOf } from '../../domain/agent/messages.js'
import { rewindRecords } from '../checkpoints/run-records.js'
import { hashOf } from '../hash.js'
import { runData } from '../store/run-data.js'
import { openCtx } from './ctx.js'
import type { LandingSite } from './landing.js'
import { projectRecords } from './records.js'
import { briefHash } from './rows.js'

/** The keys of the sessions that were at work when their run stopped. */
export async function stoppedSessions(root: string): Promise<string[]> {
  const plan = await openCtx(root)
    .readPlan()
    .catch(() => undefined)
  return (plan?.sessions ?? [])
    .filter(({ status }) => status === 'in_progress' || status === 'partial')
    .map(({ key }) => key)
}

/** The run that worked on a session last, with that agent's last reply. */
async function lastWork({ shadow, store }: LandingSite, key: string) {
  let last: { uid: string; head: string; at: string; reply: string } | undefined
  for (const uid of await shadow.runs()) {
    const data = runData(store, uid)
    const { head, at = '' } = (await data.agent(key).read()) ?? {}
    if (head === undefined || (last && last.at > at)) continue
    const node = await data.node(head).read()
    last = { uid, head, at, reply: node?.kind === 'turn' ? textOf(node.reply.parts) : '' }
  }
  return last
}

/** Writes the open record of this session's landing, if it has one that the release applied or began to. */
export async function recordReleasedLanding(site: LandingSite, key: string): Promise<void> {
  const { root, shadow, store } = site
  const folder = shadow.sessionFolder(key)
  const change = await folder.releasedLanding()
  const work = change && (await lastWork(site, key))
  if (!change || !work) return
  const { from, to } = change
  const { uid, head, reply } = work
  // The id that the run's own step gives it, should that run still be resumed.
  const id = hashOf(JSON.stringify([uid, key, 0]))
  const { open, closed } = shadow.landings.files({ id, key })
  if ((await open.read()) ?? (await closed.read())) return
  if (!(await shadow.holds(await shadow.snapshot(), change))) return

  const [check, checkpoint, overlay, files] = await Promise.all([
    projectRecords(root, { store, uid }).lastCheck(key).read(),
    rewindRecords(store, uid).checkpoint({ head, call: 'landing' }).read(),
    folder.overlay(),
    shadow.changes(from, to),
  ])
  // The files are there already. An empty change leaves the receipt that says so under this id.
  await shadow.apply({ id, from: to, to })
  await open.write({
    ...{ id, key, uid, head, reply, check, at: Date.now() },
    ...{ from, to, before: from, after: to, own: to },
    overlay:
      overlay &&
      (await shadow.landings.keep(
        id,
        overlay,
        files.map(({ path }) => path),
      )),
    brief: await briefHash(openCtx(root), key),
    verified: check?.passed === true,
    remarks: [],
    // Nothing but this checkpoint says that the run made commits.
    commit: checkpoint?.committed ? { message: `Complete ${key}` } : undefined,
  })
}
