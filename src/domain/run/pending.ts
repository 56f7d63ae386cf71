/** What a run is waiting for from a person, and whether to accept the signals that they send. */
import { commands } from '../commands.js'
import { verdictOnHosts } from '../network/question.js'
import { clip, count, oneLine } from '../text.js'
import type { Cause, Memo, Plan } from './memo.js'
import { hostsAskedIn, isApproval, type Answer, type PendingQuestion } from './questions.js'
import type { AskUser, Decision, ReviewPlan, Verdict } from './signals.js'
import { firstThatFit } from './sizes.js'
import type { Wake } from './wake.js'

/** A step or an agent that waits for `resume`, or for its `wake`. */
export interface Parked {
  workflowId: string
  cause: Cause
  wake?: Wake
}

export interface Pending {
  /** How many questions have been opened. It numbers their ids. */
  asked: number
  questions: PendingQuestion[]
  /** The root workflow's own question and review. Each stays until the workflow has consumed the reply. */
  own?: { id: string; answer?: Answer }
  review?: { plan: Plan; decision?: Decision }
  /** The hash of the plan that waits for review. */
  reviewing?: string
  lastDecision?: { planHash: string; decision: Decision['decision'] }
  /** Set by `disableAskUser`: a blocked host is denied with no question. */
  asksNobody?: boolean
  parked: Parked[]
  /** Messages sent while no question was open, for the agent's next turn. */
  notes: string[]
}

export const nothingPending = (): Pending => ({ asked: 0, questions: [], parked: [], notes: [] })

export const PAUSED: Cause = {
  reason: 'paused',
  message: 'The run is paused. No step starts until it is resumed, and no finished step is lost.',
}

export const accept = (message: string): Verdict => ({ accepted: true, message })
export const refuse = (message: string): Verdict => ({ accepted: false, message })

const MAX_NOTES = 10
const MAX_VERDICTS = 16
/** Each question rewrites the whole list in the memo. Questions over this limit appear as others are answered. */
const MAX_QUESTIONS_BYTES = 48_000
const PAST_TENSE = { approve: 'approved', revise: 'sent back for revision', reject: 'rejected' }

const listOpen = (pending: Pending): string =>
  clip(
    pending.questions
      .map(({ id, questions }) => `${id} (${clip(questions[0]?.question ?? '', 60)})`)
      .join(', '),
    1000,
  )

export const waitsForPerson = ({ questions, reviewing, parked }: Pending): boolean =>
  questions.length > 0 || reviewing !== undefined || parked.length > 0

const isPause = ({ cause }: Parked): boolean => cause.reason === PAUSED.reason

/** The time of the earliest wake. A paused run has none. */
export function nextWakeAt({ parked }: Pending): number | undefined {
  const times = parked.flatMap(({ wake }) => wake?.at ?? [])
  return times.length === 0 || parked.some(isPause) ? undefined : Math.min(...times)
}

/** Adds a parked step, unless it would tell a person nothing new. Each that has a wake is kept, to be woken. */
export function withParked(parked: Parked[], added: Parked): Parked[] {
  const isSame = ({ workflowId, cause, wake }: Parked) =>
    !wake && workflowId === added.workflowId && cause.reason === added.cause.reason
  return !added.wake && parked.some(isSame) ? parked : [...parked, added]
}

/**
 * Appends a verdict and keeps the latest. A flood of signals with no `requestId` cannot evict one that a sender
 * awaits.
 */
export function withVerdict(earlier: Verdict[], verdict: Verdict): Verdict[] {
  const verdicts = [...earlier, verdict]
  if (verdicts.length <= MAX_VERDICTS) return verdicts
  const anonymous = verdicts.filter(({ requestId }) => requestId === undefined)
  const [oldest] = anonymous.length > MAX_VERDICTS / 2 ? anonymous : verdicts
  return verdicts.filter((each) => each !== oldest)
}

/** With an accepted verdict and no `question`, the answer is a note. */
export function judgeAnswer(
  pending: Pending,
  { answer, questionId, asNote }: AskUser,
): Verdict & { question?: PendingQuestion } {
  if (asNote && (pending.questions.length > 0 || pending.reviewing !== undefined))
    return refuse('The note was not sent, since the run now waits for your reply. Reply first.')
  if (questionId === undefined && pending.questions.length === 0) {
    return pending.notes.length < MAX_NOTES
      ? accept('No question is open, so the agent gets this as a note on its next turn.')
      : refuse(`${MAX_NOTES} notes already wait for the agent's next turn. Send this one after it.`)
  }
  if (questionId === undefined && pending.questions.length > 1) {
    return refuse(`Several questions are open. Name one of them: ${listOpen(pending)}.`)
  }
  const question = pending.questions.find(({ id }) => id === (questionId ?? id))
  if (!question) {
    const open = pending.questions.length > 0 ? `Open: ${listOpen(pending)}.` : 'No question is open.'
    return refuse(
      `Question ${questionId ?? ''} is not open: it was answered already, or never asked. ${open}`,
    )
  }
  if (Array.isArray(answer) && answer.length !== question.questions.length) {
    return refuse(
      `${question.id} has ${count(question.questions.length, 'question')} and got ${count(answer.length, 'answer')}. ` +
        'Give one for each, or a single text.',
    )
  }
  const hosts = hostsAskedIn(question)
  return { ...accept(hosts ? verdictOnHosts(hosts, answer) : `Answered ${question.id}.`), question }
}

export function judgeReview(
  { reviewing, lastDecision }: Pending,
  { planHash, decision }: ReviewPlan,
): Verdict {
  if (reviewing === planHash) return accept(`Plan ${planHash} is ${PAST_TENSE[decision]}.`)
  if (reviewing !== undefined) {
    return refuse(
      `Plan ${planHash} is stale: plan ${reviewing} is the one under review. Read it, and decide on that.`,
    )
  }
  return lastDecision?.planHash === planHash
    ? refuse(
        `Plan ${planHash} was already ${PAST_TENSE[lastDecision.decision]}, and the first decision stands.`,
      )
    : refuse('No plan is waiting for review. Decide once one is shown.')
}

type Waiting = Pick<
  Memo,
  'status' | 'questions' | 'planHash' | 'interrupted' | 'wakeAt' | 'next' | 'nextSignal'
>

/** The part of the memo that says what the run waits for, and how to continue it. */
export function describePending(runId: string, pending: Pending): Waiting {
  const { questions, reviewing, parked } = pending
  const [question] = questions
  // A resume ends a pause too, so any other cause that needs a person is the one to show.
  const forPerson = parked.filter(({ wake }) => !wake)
  const cause = (forPerson.find((each) => !isPause(each)) ?? forPerson[0] ?? parked[0])?.cause
  const isAlsoPaused = cause !== undefined && cause.reason !== PAUSED.reason && parked.some(isPause)
  const wakeAt = nextWakeAt(pending)
  const open = {
    questions: question && firstThatFit(questions, MAX_QUESTIONS_BYTES),
    planHash: reviewing,
    interrupted: isAlsoPaused ? { ...cause, isAlsoPaused } : cause,
    wakeAt: wakeAt === undefined ? undefined : new Date(wakeAt).toISOString(),
  }
  if (question) {
    const answer = hostsAskedIn(question) ? 'once' : isApproval(question) ? 'approve' : 'your answer'
    return {
      ...open,
      status: 'needs_input',
      next: commands.answer(runId, question.id, answer),
      nextSignal: { name: 'askUser', input: { questionId: question.id, answer } },
    }
  }
  if (reviewing !== undefined) {
    return {
      ...open,
      status: 'needs_input',
      next: commands.approve(runId, reviewing),
      nextSignal: { name: 'reviewPlan', input: { decision: 'approve', planHash: reviewing } },
    }
  }
  return cause
    ? {
        ...open,
        status: 'interrupted',
        next: commands.resume(runId, cause.resumeWith),
        nextSignal: { name: 'resume', input: {} },
      }
    : { ...open, status: 'running', next: undefined, nextSignal: undefined }
}

/** Temporal limits a summary to 400 bytes of JSON, and a character takes up to three. */
const MAX_SUMMARY_CHARS = 110

/** One line for each question, review and cause of parking. */
export const summarizeWaits = ({ questions, reviewing, parked }: Pending): string[] =>
  [
    ...questions.map(({ id, questions: [first] }) => `Question ${id}: ${first?.question ?? ''}`),
    ...(reviewing === undefined ? [] : [`Review plan ${reviewing}`]),
    ...parked.map(({ cause }) => `Parked (${cause.reason}): ${cause.message}`),
  ].map((summary) => oneLine(summary.toWellFormed(), MAX_SUMMARY_CHARS))
