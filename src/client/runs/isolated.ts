/** Where an isolated run's work is, and what is left to do when such a run is cut short. */
import { existsSync } from 'node:fs'
import { openShadow, type TreeDiff } from '../../adapters/checkpoints/index.js'
import { isolationRecord, releaseCopy, unlandedChange } from '../../adapters/checkpoints/isolation.js'
import { settleLandings } from '../../adapters/project/landing.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import type { ClientContext } from '../context.js'
import type { RunHistory } from '../rewind/history.js'
import { isHeldHere } from './cluster.js'
import type { RunView } from './view.js'

type Home = Pick<ClientContext, 'store' | 'env'>

const recordOf = async ({ store }: Home, { isolated, uid }: RunView) =>
  isolated && uid !== undefined ? isolationRecord(store, uid).read() : undefined

/** A complete run that has not landed has only made a plan, which is in its copy. */
const nextCommand = ({ runId, status }: RunView): string =>
  status === 'complete'
    ? `${commands.followUp(runId, 'Carry out the plan')} --no-plan`
    : commands.followUp(runId, 'Go on')

/** An isolated run's part of its result. */
export async function isolationOf(home: Home, view: RunView) {
  if (!view.isolated) return undefined
  const { path, landed, passedTo, isRemoved } = (await recordOf(home, view)) ?? {}
  const hasCopy =
    path !== undefined && !passedTo && !isRemoved && (existsSync(path) || !(await isHeldHere(view, home.env)))
  return {
    fields: { isolated: true, landed: landed !== undefined, copy: hasCopy ? path : undefined },
    notices: passedTo?.change ? [`Run ${passedTo.runId} took up the work that had not landed.`] : [],
    next: hasCopy && !view.open && !landed ? nextCommand(view) : undefined,
  }
}

/** A follow-up in the folder itself would remember work that is only in the copy. */
export async function requireNothingUnlanded(home: Home, view: RunView): Promise<void> {
  const { copy, landed } = (await isolationOf(home, view))?.fields ?? {}
  if (copy === undefined || landed) return
  throw new WaggleError(
    `The work of ${view.runId} has not landed, so its follow-up must be isolated too. To do without that work, delete ${copy}.`,
  )
}

/** The change of an isolated run that has not landed. Undefined for any other run. */
export async function unlandedWork(
  home: Home,
  { view, uid, shadow }: RunHistory,
): Promise<{ change?: TreeDiff; notice: string } | undefined> {
  const record = await recordOf(home, view)
  if (!record || record.landed) return undefined
  const change = await unlandedChange({ store: home.store, shadow }, uid)
  const where = record.passedTo ? `Run ${record.passedTo.runId} took it up.` : `It is in ${record.path}.`
  if (change) return { change, notice: `This change has not landed. ${where}` }
  return record.isRemoved || record.passedTo || view.open
    ? undefined
    : { notice: `Its copy ${record.path} is gone.` }
}

/** A cancelled run takes no further step, so the client finishes a landing that had begun, and removes an unused copy. */
export async function settleIsolated(home: Home, view: RunView): Promise<void> {
  const { uid, workspace: root } = view
  if (view.open || uid === undefined || root === undefined || !existsSync(root)) return
  const record = await recordOf(home, view)
  if (!record || record.isRemoved || !(await isHeldHere(view, home.env))) return
  const shadow = await openShadow(root, home.env)
  // Waits for a landing that is under way. None begins once the run has closed.
  await shadow.landings.exclusively(() => Promise.resolve())
  await settleLandings(root, home, 'leave')
  await shadow.removeCheckCopies()
  await releaseCopy({ store: home.store, shadow }, uid, { keepsPlan: true })
}

/** Removes a finished run's copy. Returns its path instead if it holds work that has not landed, or may. */
export async function pruneCopy(
  home: Home,
  { uid, folders }: { uid: string; folders: string[] },
  dryRun: boolean,
): Promise<string | undefined> {
  const record = await isolationRecord(home.store, uid).read()
  if (!record || record.passedTo || !existsSync(record.path)) return undefined
  const root = folders.find((folder) => existsSync(folder))
  if (root === undefined) return record.path
  if (!dryRun) await settleLandings(root, home, 'leave')
  return releaseCopy({ store: home.store, shadow: await openShadow(root, home.env) }, uid, { dryRun })
}
