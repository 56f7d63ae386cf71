/** What the ledger makes of the user's later word: edited state files, and requests for another pass. */
import { WaggleError } from '../../errors.js'
import type { Brief, ScopeItem } from '../brief/index.js'
import { continueBrief, type ContinuationProposal } from '../brief/continuation.js'
import type { Depth } from '../depth.js'
import { beforeFirstRound } from './rounds.js'
import { briefOf, depthIn, pendingWork, sameJson, withoutPending, workOfPass, type Ledger } from './index.js'
import { tasksOfPlan, type Plan } from '../planning/plan-json.js'
import { chosenItems, flaggedItems, withDepth } from '../brief/scope.js'
import { withContinuation, withPlan } from './session-json.js'

const unflagged = ({
  updated_in_continuation,
  added_in_continuation,
  continuation_reason,
  ...item
}: ScopeItem): ScopeItem => item

/** The user's own brief, where its flags say what to research. Those that the last pass left in the file do not. */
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
export function requestIn(ledger: Ledger): 'flags' | 'changes' | undefined {
  if (!ledger.brief) return undefined
  if (flaggedByUser(ledger)) return 'flags'
  return flaggedItems(changedBrief(ledger)).length > 0 ? 'changes' : undefined
}

/** Research that failed, and is taken up with no new word, is tried again. */
function again(ledger: Ledger): Brief {
  const brief = briefOf(ledger)
  const chosen = chosenItems(brief, depthIn(ledger))
  const scope_items = brief.scope_items.map((item) =>
    chosen.includes(item) ? { ...item, updated_in_continuation: true } : item,
  )
  return { ...brief, scope_items, is_continuation: true }
}

export interface Continuing {
  context?: string
  proposal?: ContinuationProposal
  depth?: Depth
}

export function continued(ledger: Ledger, { context, proposal, depth }: Continuing, now: string): Ledger {
  const isAsked = context !== undefined || requestIn(ledger) !== undefined
  const brief = flaggedByUser(ledger) ?? (isAsked ? changedBrief(ledger, context, proposal) : again(ledger))
  const said = context === undefined ? [] : [context]
  const next = beforeFirstRound(
    {
      ...ledger,
      pass: ledger.pass + 1,
      brief: depth ? withDepth(brief, depth) : brief,
      given: undefined,
      edit: undefined,
      additionalContext: [...ledger.additionalContext, ...said],
      notes: said,
    },
    now,
  )
  const { session, coverage } = next
  return { ...next, session: coverage ? withContinuation(session, { context, coverage }, now) : session }
}

function withEditedPlan(ledger: Ledger, plan: Plan, now: string): Ledger {
  const brief = briefOf(ledger)
  const read = (from: Plan) => tasksOfPlan({ ...from, round: ledger.session.execution.iteration }, brief)
  const before = ledger.plan ? read(ledger.plan) : []
  const workOf = (id: string) => ledger.work.find(({ task }) => task.id === id)
  const tasks = read(plan).flatMap((task) => {
    const known = workOf(task.id)
    if (known && !before.some(({ id }) => id === task.id))
      throw new WaggleError(`Invalid plan.json: an earlier task has the id "${task.id}"; choose another`)
    if (known && known.status !== 'pending') return []
    // plan.json leaves out a task's share of the questions, so an untouched task is taken as it was planned.
    return [known && before.some((old) => sameJson(old, task)) ? known.task : task]
  })
  const rest = ledger.work.filter((each) => !tasks.some(({ id }) => id === each.task.id))
  const planned = { brief, depth: depthIn(ledger), round: ledger.session.execution.iteration, tasks }
  return {
    ...ledger,
    plan,
    session: withPlan(ledger.session, planned, now),
    work: [...withoutPending(rest), ...tasks.map((task) => pendingWork(task, ledger.pass))],
  }
}

/** Until a task of the pass has ended, a changed brief or depth is planned afresh. After that it waits for the next pass. */
export function takenUp(
  ledger: Ledger,
  { plan, depth }: { plan?: Plan; depth?: Depth },
  now: string,
): Ledger {
  const { phase } = ledger.session
  if (!ledger.brief) return ledger
  const edited = ledger.edit ?? ledger.brief
  const brief = depth && depth !== depthIn({ ...ledger, brief: edited }) ? withDepth(edited, depth) : edited
  if (phase === 'brief_builder') return { ...ledger, brief, edit: undefined }
  if (phase !== 'planning' && phase !== 'execution') return ledger

  const isUntouched = workOfPass(ledger).every(({ status }) => status === 'pending')
  if (isUntouched && brief !== ledger.brief)
    return beforeFirstRound({ ...ledger, brief, edit: undefined, work: withoutPending(ledger.work) }, now)
  return phase === 'execution' && plan && !sameJson(plan, ledger.plan)
    ? withEditedPlan(ledger, plan, now)
    : ledger
}
