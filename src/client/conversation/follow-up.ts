/** Prepares the run that follows a finished one, with its conversation, settings and checks. */
import { randomUUID } from 'node:crypto'
import { copyImages } from '../../adapters/store/images.js'
import { runData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import { turnRecords } from '../../adapters/store/turns.js'
import { PLAN_WAS_REJECTED, WAS_STOPPED } from '../../domain/agent/conversation.js'
import { agentRunInputSchema, type AgentRunInput, type EarlierRun } from '../../domain/agent/input.js'
import { checkCommandOf } from '../../domain/project/files/brief.js'
import { withinGivenLimits } from '../../domain/run/delegation.js'
import { executorAfter } from '../../domain/run/executors.js'
import { settingsOf, withChanges, type Settings } from '../../domain/run/settings.js'
import type { Server } from '../../temporal/index.js'
import { inputOf } from '../../temporal/payloads.js'
import type { ClientContext } from '../context.js'
import { requireNothingUnlanded } from '../runs/isolated.js'
import { lastThread } from '../runs/last-thread.js'
import { wholePlan } from '../runs/result.js'
import type { RunView } from '../runs/view.js'
import { prepareAgent, type Launch } from '../start/launch.js'
import { requireToolsOf, runIdFor } from '../start/preflight.js'
import type { SendOptions } from './options.js'
import { lastKeptTurn } from './turns.js'

interface Turn {
  view: RunView
  input: AgentRunInput
}

async function withInput(server: Server, view: RunView): Promise<Turn> {
  return { view, input: agentRunInputSchema.parse(await inputOf(server, server.store, view.runId)) }
}

const ENDINGS: Record<string, string> = { cancelled: WAS_STOPPED, rejected: PLAN_WAS_REJECTED }

/** Where a turn left the conversation. One that ended before its agent started adds only its task. */
async function endOf(store: Store, { view, input }: Turn): Promise<EarlierRun | undefined> {
  const { uid, interrupted, phase, plan } = view
  if (uid === undefined) return input.continues
  const own = await lastThread(runData(store, uid), view)
  const from: EarlierRun = own
    ? { uid, ...own, tasks: view.tasks ?? [], planHash: phase === 'executing' ? plan?.hash : undefined }
    : (input.continues ?? { uid, thread: { inbox: [] }, tasks: [] })
  const rewinds = (await turnRecords(store, uid).rewindNotices.read()) ?? []
  const unread = own ? [] : [{ say: input.task, images: input.attached }]
  // The next turn copies the thread's images from one run.
  if (from.uid !== uid) await copyImages(store, uid, from.uid, input.attached ?? [])
  const added = [ENDINGS[interrupted?.reason ?? ''], ...rewinds]
  const inbox = [...from.thread.inbox, ...unread, ...added.flatMap((say) => (say ? [{ say }] : []))]
  return { ...from, thread: { ...from.thread, inbox } }
}

/** A plan's check is kept until it has passed. After that, a later request may rightly make it fail. */
async function unmetPlanCheck(store: Store, { view, input }: Turn): Promise<string | undefined> {
  if (view.verified) return undefined
  const plan = view.phase === 'executing' ? await wholePlan(store, view) : undefined
  return (plan && checkCommandOf(plan.text)) ?? input.turn?.planCheck
}

/** A turn that ran no check leaves the work as it found it: checked, or not. */
const hasNothingUnchecked = ({ view, input }: Turn): boolean =>
  view.status === 'complete' && (view.verified ?? input.turn?.checkIfChanged ?? true)

/** With no choice by the user, a turn that only planned is followed by more planning, since nothing was approved. */
function modeAfter(earlier: Turn | undefined, plan: boolean | undefined) {
  const onlyPlans = earlier?.input.mode === 'plan'
  const isUnapproved = earlier?.view.kind === 'planAndExecute' && earlier.view.phase !== 'executing'
  const leftReview = earlier?.view.phase === 'review' && earlier.view.interrupted?.reason !== 'rejected'
  const mode = plan === false ? 'execute' : 'plan'
  if (plan ?? isUnapproved) return { kind: 'planAndExecute', keepsPlan: onlyPlans || leftReview } as const
  if (!onlyPlans) return { kind: 'agentRun', keepsPlan: leftReview } as const
  return { kind: 'agentRun', mode, keepsPlan: true } as const
}

/** `yes` answered for one run. Granted hosts are read anew, since the user may have taken one back. */
function inheritedSettings({ view, input }: Turn): Settings {
  const { yes, grantedHosts, ...settings } = settingsOf(view.settings ?? input)
  return { ...settings, executor: executorAfter(view, input) }
}

/** Gives the ids of the run that follows `latest`. Senders that race get the same, so only one can start it. */
async function reserve(server: Server, { uid }: RunView, id: string | undefined, prefix: string) {
  const fresh = { runId: runIdFor(id, prefix), uid: randomUUID(), isNamed: id !== undefined }
  if (uid === undefined) return fresh
  const { followUp } = turnRecords(server.store, uid)
  const reserved = await followUp.once(() => Promise.resolve(fresh))
  if (reserved.uid === fresh.uid || (id === undefined && !reserved.isNamed)) return reserved
  await followUp.write(fresh)
  return fresh
}

export async function prepareFollowUp(
  context: ClientContext,
  server: Server,
  latest: RunView,
  task: string,
  { plan, isInteractive, id, limits, ...given }: SendOptions,
): Promise<Launch> {
  const { store, toolbox, config } = context
  requireToolsOf(latest, toolbox, 'A follow-up to', 'send')
  const [last, kept] = await Promise.all([withInput(server, latest), lastKeptTurn(server, latest)])
  const earlier = kept === latest ? last : kept && (await withInput(server, kept))
  if (given.isolated === false && kept) await requireNothingUnlanded(context, kept)
  const { kind, mode, keepsPlan } = modeAfter(earlier, plan)
  const { systemPrompt, disableAskUser, check, checkFile, isolated } = last.input
  const wanted = given.check ?? check
  const keepsChecks = String(wanted) === String(check)

  const launch = await prepareAgent(context, kind, {
    ...withChanges(withinGivenLimits(inheritedSettings(last), limits), given),
    ...{ systemPrompt, disableAskUser, isolated: given.isolated ?? isolated },
    ...{ task, mode, images: given.images, workspace: latest.workspace, host: latest.host },
    check: mode === 'plan' ? given.check : wanted,
    checkFile: given.check === undefined ? checkFile : undefined,
    continues: earlier && (await endOf(store, earlier)),
    turn: {
      ...{ follows: latest.runId, planOptional: isInteractive ?? plan === undefined, keepsPlan },
      planCheck: earlier && keepsChecks ? await unmetPlanCheck(store, earlier) : undefined,
      checkIfChanged: keepsChecks && (!earlier || hasNothingUnchecked(earlier)),
    },
  })
  const { runId, uid } = await reserve(server, latest, id, config.agentName ?? launch.prefix)
  return { ...launch, id: runId, needsUnusedId: true, input: { ...launch.input, uid } }
}
