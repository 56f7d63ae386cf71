/** A person's answers and decisions. Each gives the run's verdict, or throws its refusal. */
import { redactor, withoutSecretsIn } from '../../adapters/secrets.js'
import { commands } from '../../domain/commands.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { decisionIn } from '../../domain/network/question.js'
import { hostsAskedIn, isApproval } from '../../domain/run/questions.js'
import { askUserSchema, decisionSchema, type AskUser, type Decision } from '../../domain/run/signals.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import { requireSteerable } from './ceiling.js'
import { requireDeliverable } from './cluster.js'
import { planDraftOf } from './plan-draft.js'
import { requireOpen, sendSignal } from './signals.js'
import { readRun, type RunView } from './view.js'

export type PlanDecision = Decision & {
  /** The plan that was read. With none, the one that waits now. */
  planHash?: string
}

async function send(context: ClientContext, server: Server, view: RunView, name: string, payload: object) {
  await requireDeliverable(server, context.store, view.queue, payload)
  return sendSignal(context, server, view, name, withoutSecretsIn(payload, redactor(context.env)))
}

function hostsAllowedBy({ answer, questionId }: AskUser, { questions = [] }: RunView): string[] | undefined {
  const question = questions.find(({ id }) => id === (questionId ?? id))
  return question && ['once', 'always'].includes(decisionIn(answer)) ? hostsAskedIn(question) : undefined
}

export async function sendAnswer(context: ClientContext, runId: string, given: AskUser): Promise<string> {
  const answer = parseInput(askUserSchema, given, 'answer')
  return context.connected(async (server) => {
    const view = await readRun(server, runId)
    await requireSteerable(context, server, view, { allowHosts: hostsAllowedBy(answer, view) })
    return send(context, server, view, 'askUser', answer)
  })
}

function planToDecideOn({ runId, questions, planHash, plan }: RunView, named: string | undefined): string {
  const call = questions?.find(isApproval)
  if (call && planHash === undefined) {
    throw new WaggleError(
      `A tool call waits, not a plan. Answer question ${call.id} with "approve", or deny it with any other text.`,
      { code: 'refused', next: commands.answer(runId, call.id, 'approve') },
    )
  }
  const host = questions?.find(hostsAskedIn)
  if (host && planHash === undefined) {
    throw new WaggleError(
      `A blocked host waits, not a plan. Answer question ${host.id} with "once", "always" or "deny".`,
      { code: 'refused', next: commands.answer(runId, host.id, 'once') },
    )
  }
  const hash = named ?? planHash ?? plan?.hash
  if (hash !== undefined) return hash
  throw new WaggleError(`Run ${runId} has no plan to review yet. Decide once one is shown.`, {
    code: 'refused',
  })
}

/** The text of the plan's file, where the user has edited it since the plan was shown. */
async function editedPlan({ env }: ClientContext, view: RunView, hash: string): Promise<string | undefined> {
  const onDisk = hash === view.planHash ? await (await planDraftOf(view, env))?.read() : undefined
  return onDisk && onDisk.hash !== hash ? onDisk.text : undefined
}

/** An approval carries the user's edit of the plan's file. */
export async function sendDecision(
  context: ClientContext,
  runId: string,
  given: PlanDecision,
): Promise<string> {
  const decision = parseInput(decisionSchema, given, 'decision')
  return context.connected(async (server) => {
    const view = requireOpen(await readRun(server, runId))
    if (decision.decision !== 'reject') await requireSteerable(context, server, view)
    const planHash = planToDecideOn(view, given.planHash)
    if (decision.decision === 'approve') decision.plan ??= await editedPlan(context, view, planHash)
    return send(context, server, view, 'reviewPlan', { ...decision, planHash })
  })
}
