/** Applies the user's later input to the ledger: edited state files, and requests for another pass. */
import { WaggleError } from '../../errors.js'
import type { Brief, ScopeItem } from '../brief/index.js'
import { continueBrief, type ContinuationProposal } from '../brief/continuation.js'
import type { Depth } from '../depth.js'
import { beforeFirstRound } from './rounds.js'
import {
  briefOf,
  ledgerDepth,
  pendingRecord,
  sameJson,
  dropPending,
  tasksOfPass,
  type Ledger,
} from './index.js'
import { tasksOfPlan, type RoundPlan } from '../planning/plan-json.js'
import { chosenItems, flaggedItems, withDepth } from '../brief/scope.js'
import { withContinuation, withPlan } from './session-json.js'

const unflagged = ({
  updated_in_continuation,
  added_in_continuation,
  continuation_reason,
  ...item
}: ScopeItem): ScopeItem => item

/** The user's brief, if they set continuation flags in it. Flags left in the file by the last pass do not count. */
function flaggedByUser(ledger: Ledger): Brief | undefined {
  const { given, edit } = ledger
  const supplied = given ?? edit
  const flagged = supplied ? flaggedItems(supplied) : []
  const areStale = !given && sameJson(flagged, flaggedItems(briefOf(ledger)))
  return flagged.length > 0 && !areStale ? supplied : undefined
}

/** Flags the items that are new since `before`, or have a new question. */
function flagChanges(brief: Brief, before: Brief): Brief {
  const scope_items = brief.scope_items.map((item) => {
    const old = before.scope_items.find(({ id }) => id === item.id)
    if (!old) return { ...item, updated_in_continuation: undefined, added_in_continuation: true }
    const isChanged = item.questions.some((question) => !old.questions.includes(question))
    return isChanged ? { ...item, updated_in_continuation: true } : item
  })
  return { ...brief, scope_items, is_continuation: true }
}

export const latestBrief = (ledger: Ledger): Brief => ledger.given ?? ledger.edit ?? briefOf(ledger)

function changedBrief(ledger: Ledger, context?: string, proposal?: ContinuationProposal): Brief {
  const latest = latestBrief(ledger)
  const brief =
    context === undefined
      ? { ...latest, scope_items: latest.scope_items.map(unflagged) }
      : continueBrief(latest, context, proposal)
  return flagChanges(brief, briefOf(ledger))
}

/** How the user's brief asks for another pass, if it does: by its own flags, or by changed questions. */
export function continuationRequest(ledger: Ledger): 'flags' | 'changes' | undefined {
  if (!ledger.brief) return undefined
  if (flaggedByUser(ledger)) return 'flags'
  return flaggedItems(changedBrief(ledger)).length > 0 ? 'changes' : undefined
}

/** Flags all chosen items, to retry failed research that is continued with no new input. */
function retryBrief(ledger: Ledger): Brief {
  const brief = briefOf(ledger)
  const chosen = chosenItems(brief, ledgerDepth(ledger))
  const scope_items = brief.scope_items.map((item) =>
    chosen.includes(item) ? { ...item, updated_in_continuation: true } : item,
  )
  return { ...brief, scope_items, is_continuation: true }
}

export interface ContinuationInput {
  context?: string
  proposal?: ContinuationProposal
  depth?: Depth
}

export function startContinuation(
  ledger: Ledger,
  { context, proposal, depth }: ContinuationInput,
  now: string,
): Ledger {
  const isAsked = context !== undefined || continuationRequest(ledger) !== undefined
  const brief =
    flaggedByUser(ledger) ?? (isAsked ? changedBrief(ledger, context, proposal) : retryBrief(ledger))
  const contexts = context === undefined ? [] : [context]
  const next = beforeFirstRound(
    {
      ...ledger,
      pass: ledger.pass + 1,
      brief: depth ? withDepth(brief, depth) : brief,
      given: undefined,
      edit: undefined,
      additionalContext: [...ledger.additionalContext, ...contexts],
      notes: contexts,
    },
    now,
  )
  const { session, coverage } = next
  return { ...next, session: coverage ? withContinuation(session, { context, coverage }, now) : session }
}

function withEditedPlan(ledger: Ledger, plan: RoundPlan, now: string): Ledger {
  const brief = briefOf(ledger)
  const read = (from: RoundPlan) => tasksOfPlan({ ...from, round: ledger.session.execution.iteration }, brief)
  const before = ledger.plan ? read(ledger.plan) : []
  const workOf = (id: string) => ledger.work.find(({ task }) => task.id === id)
  const tasks = read(plan).flatMap((task) => {
    const known = workOf(task.id)
    if (known && !before.some(({ id }) => id === task.id))
      throw new WaggleError(`Invalid plan.json: an earlier task has the id "${task.id}"; choose another`)
    if (known && known.status !== 'pending') return []
    // plan.json omits which questions a task has, so use the planned task if its entry was not edited.
    return [known && before.some((old) => sameJson(old, task)) ? known.task : task]
  })
  const rest = ledger.work.filter((entry) => !tasks.some(({ id }) => id === entry.task.id))
  const planned = { brief, depth: ledgerDepth(ledger), round: ledger.session.execution.iteration, tasks }
  return {
    ...ledger,
    plan,
    session: withPlan(ledger.session, planned, now),
    work: [...dropPending(rest), ...tasks.map((task) => pendingRecord(task, ledger.pass))],
  }
}

/**
 * A changed brief or depth is planned again if no task of the pass has ended. Otherwise it waits for the
 * next pass.
 */
export function applyUserEdits(
  ledger: Ledger,
  { plan, depth }: { plan?: RoundPlan; depth?: Depth },
  now: string,
): Ledger {
  const { phase } = ledger.session
  if (!ledger.brief) return ledger
  const edited = ledger.edit ?? ledger.brief
  const brief =
    depth && depth !== ledgerDepth({ ...ledger, brief: edited }) ? withDepth(edited, depth) : edited
  if (phase === 'brief_builder') return { ...ledger, brief, edit: undefined }
  if (phase !== 'planning' && phase !== 'execution') return ledger

  const isUntouched = tasksOfPass(ledger).every(({ status }) => status === 'pending')
  if (isUntouched && brief !== ledger.brief)
    return beforeFirstRound({ ...ledger, brief, edit: undefined, work: dropPending(ledger.work) }, now)
  return phase === 'execution' && plan && !sameJson(plan, ledger.plan)
    ? withEditedPlan(ledger, plan, now)
    : ledger
}
