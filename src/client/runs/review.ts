/** What a person needs to decide on a plan: its whole text, any edit of its files, and the decision before it. */
import { hashOf } from '../../adapters/hash.js'
import { openCtx } from '../../adapters/project/ctx.js'
import { readFolder } from '../../adapters/research/folder.js'
import { redactor } from '../../adapters/secrets.js'
import { runData } from '../../adapters/store/run-data.js'
import { PLAN_PATH } from '../../domain/agent/plan-file.js'
import { WaggleError } from '../../domain/errors.js'
import { isDraftReview, withPlanText } from '../../domain/project/planner/review.js'
import { briefMarkdown } from '../../domain/research/brief/markdown.js'
import { ledgerDepth } from '../../domain/research/ledger/index.js'
import type { EditedFile, Edits } from '../../domain/run/edits.js'
import type { Memo, Plan } from '../../domain/run/memo.js'
import { reviewPlanSchema, type Decision, type ReviewPlan } from '../../domain/run/signals.js'
import { historyEvents, type HistoryEvent } from '../../temporal/history.js'
import type { Server } from '../../temporal/index.js'
import { decodePayload } from '../../temporal/payloads.js'
import type { ClientContext } from '../context.js'
import { factOf, type Decode } from '../events/history.js'
import { isNotFound } from '../events/reader.js'
import { isHeldHere } from './cluster.js'
import { planDraftOf } from './plan-draft.js'
import { readRun, type RunView } from './view.js'

export interface Review extends Edits {
  plan: Plan
  /** Whether an approval may carry an edited text. */
  isEditable: boolean
  /** The plan before this one, if it was sent back, or approved with an edit that could not be applied. */
  earlier?: Decision & { text: string }
  notices: string[]
}

async function historyOf(server: Server, workflowId: string, runId?: string) {
  const events: HistoryEvent[] = []
  for await (const event of historyEvents(server, { workflowId, runId })) events.push(event)
  return events
}

/** The plan that came under review, or none as a review closed; or a decision that was sent. */
type ReviewFact = { reviewing: string | undefined } | { sent: ReviewPlan }

async function reviewFactOf(event: HistoryEvent, decode: Decode): Promise<ReviewFact[]> {
  const signal = event.workflowExecutionSignaledEventAttributes
  if (signal?.signalName === 'reviewPlan') {
    const sent = reviewPlanSchema.safeParse(await decode(signal.input?.payloads?.[0])).data
    return sent ? [{ sent }] : []
  }
  const setsMemo =
    event.workflowExecutionStartedEventAttributes ?? event.workflowPropertiesModifiedEventAttributes
  const fact = setsMemo && (await factOf(event, decode))
  return fact && 'memo' in fact && 'planHash' in fact.memo
    ? [{ reviewing: (fact.memo as Memo).planHash }]
    : []
}

/** The workflow accepts the first valid signal on a plan. One on `hash` itself may be recorded and not yet handled. */
function acceptedBefore(hash: string, facts: ReviewFact[]): ReviewPlan | undefined {
  const opened = facts.findLastIndex((fact) => 'reviewing' in fact && fact.reviewing === hash)
  let reviewing: string | undefined
  let accepted: ReviewPlan | undefined
  for (const fact of facts.slice(0, opened + 1)) {
    if ('reviewing' in fact) reviewing = fact.reviewing
    else if (fact.sent.planHash === reviewing) [accepted, reviewing] = [fact.sent, undefined]
  }
  return accepted
}

/** Looks back across continue-as-new. The history has every decision, whichever client sent it. */
async function decisionBefore({ store }: ClientContext, server: Server, workflowId: string, hash: string) {
  const decode: Decode = (payload) => decodePayload(store, payload)
  const facts: ReviewFact[] = []
  for (let runId: string | undefined; ;) {
    const events = await historyOf(server, workflowId, runId).catch((error: unknown) => {
      // Retention deletes a long run's early executions.
      if (runId === undefined || !isNotFound(error)) throw error
      return []
    })
    facts.unshift(...(await Promise.all(events.map((event) => reviewFactOf(event, decode)))).flat())
    const accepted = acceptedBefore(hash, facts)
    const before = events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId
    if (accepted ?? !before) return accepted
    runId = before
  }
}

async function readPlanFile({ env }: ClientContext, view: RunView, workspace: string, shown: string) {
  const { kind } = view
  if (kind === 'project')
    return { path: '.ctx/plan.md', text: withPlanText(shown, await openCtx(workspace).readPlanText()) }
  if (kind !== 'research')
    return { path: PLAN_PATH, text: (await (await planDraftOf(view, env))?.read())?.text }
  const { ledger, edit } = await readFolder(workspace)
  return { path: 'state/brief.json', text: edit && briefMarkdown(edit, ledgerDepth(ledger)) }
}

/** `reviewed` has the hash of each brief that the review was made from. */
async function readEditedBriefs(workspace: string, reviewed: Record<string, string>): Promise<EditedFile[]> {
  const ctx = openCtx(workspace)
  const edited: EditedFile[] = []
  for (const { key, status } of (await ctx.readPlan()).sessions) {
    const text = (await ctx.readBrief(key)) ?? ''
    if (status !== 'skipped' && hashOf(text) !== (reviewed[key] ?? hashOf('')))
      edited.push({ path: `${await ctx.sessionPath(key)}/brief.md`, text })
  }
  return edited
}

async function editsOf(context: ClientContext, view: RunView, uid: string, shown: Plan) {
  const { workspace } = view
  if (workspace === undefined || !(await isHeldHere(view, context.env))) return {}
  const redact = redactor(context.env)
  try {
    const saved = await readPlanFile(context, view, workspace, shown.text)
    const text = saved.text === undefined ? shown.text : redact(saved.text)
    const reviewed = await runData(context.store, uid).reviewedBriefs(shown.hash).read()
    const briefs = reviewed ? await readEditedBriefs(workspace, reviewed) : []
    return {
      savedEdit: text === shown.text ? undefined : { path: saved.path, text },
      editedBriefs: briefs.map((brief) => ({ ...brief, text: redact(brief.text) })),
    }
  } catch (error) {
    // A file that cannot be read must not keep the plan from being rejected.
    if (!(error instanceof WaggleError)) throw error
    return { problem: error.message }
  }
}

/** Undefined if no plan waits for review. */
export const readReview = (context: ClientContext, runId: string): Promise<Review | undefined> =>
  context.connected(async (server) => {
    const view = await readRun(server, runId)
    const { kind, uid, planHash: hash, notices = [] } = view
    if (hash === undefined || uid === undefined) return undefined
    // Never the memo's text, which may be an excerpt.
    const textOf = (planHash: string) => runData(context.store, uid).plan(planHash).require()
    const [text, last] = await Promise.all([textOf(hash), decisionBefore(context, server, runId, hash)])
    const isEditable = kind !== 'project' || isDraftReview(text)
    const plan = { hash, text }
    const {
      savedEdit,
      editedBriefs = [],
      problem,
    } = isEditable ? await editsOf(context, view, uid, plan) : {}
    const led = last && (last.decision === 'revise' || last.plan !== undefined) ? last : undefined
    return {
      plan,
      isEditable,
      savedEdit,
      editedBriefs,
      earlier: led && {
        decision: led.decision,
        notes: led.notes,
        plan: led.plan,
        text: await textOf(led.planHash),
      },
      notices: problem === undefined ? notices : [...notices, problem],
    }
  })
