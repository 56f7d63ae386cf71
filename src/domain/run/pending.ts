/** What a run waits on a person for, and how it judges what a person sends. */
import { commands } from '../commands.js'
import { clip, count, oneLine } from '../text.js'
import type { Cause, Memo, Plan } from './memo.js'
import { isApproval, type Answer, type PendingQuestion } from './questions.js'
import type { AskUser, Decision, ReviewPlan, Verdict } from './signals.js'
import { firstThatFit } from './sizes.js'

export interface Pending {
  asked: number
  questions: PendingQuestion[]
  /** The top-level workflow's own question and review, each until it has taken the reply. */
  own?: { id: string; answer?: Answer }
  review?: { plan: Plan; decision?: Decision }
  /** The hash of the plan that waits for review. */
  reviewing?: string
  lastDecision?: { planHash: string; decision: Decision['decision'] }
  parked: { workflowId: string; cause: Cause }[]
  /** Words sent while no question was open, for the agent's next turn. */
  notes: string[]
}

export const nothingPending = (): Pending => ({ asked: 0, questions: [], parked: [], notes: [] })

export const PAUSED: Cause = {
  reason: 'paused',
  message: 'The run is paused. Steps under way finish, and no other starts. Nothing is lost.',
}

export const accept = (message: string): Verdict => ({ accepted: true, message })
export const refuse = (message: string): Verdict => ({ accepted: false, message })

const MAX_NOTES = 10
const MAX_VERDICTS = 16
/** The memo is written whole for each question. Those that do not fit show as others are answered. */
const BYTES_OF_QUESTIONS = 48_000
const PAST = { approve: 'approved', revise: 'sent back for revision', reject: 'rejected' }

const listOpen = (desk: Pending): string =>
  clip(
    desk.questions.map(({ id, questions }) => `${id} (${clip(questions[0]?.question ?? '', 60)})`).join(', '),
    1000,
  )

export const waitsForPerson = ({ questions, reviewing, parked }: Pending): boolean =>
  questions.length > 0 || reviewing !== undefined || parked.length > 0

/** The latest verdicts. A flood of signals with no receipt does not push out one that its sender waits for. */
export function withVerdict(earlier: Verdict[], verdict: Verdict): Verdict[] {
  const verdicts = [...earlier, verdict]
  if (verdicts.length <= MAX_VERDICTS) return verdicts
  const unclaimed = verdicts.filter(({ requestId }) => requestId === undefined)
  const [oldest] = unclaimed.length > MAX_VERDICTS / 2 ? unclaimed : verdicts
  return verdicts.filter((each) => each !== oldest)
}

/** With an accepted verdict and no `question`, the answer is a note. */
export function judgeAnswer(
  desk: Pending,
  { answer, questionId }: AskUser,
): Verdict & { question?: PendingQuestion } {
  if (questionId === undefined && desk.questions.length === 0) {
    return desk.notes.length < MAX_NOTES
      ? accept('No question is open, so the agent gets this as a note on its next turn.')
      : refuse(`${MAX_NOTES} notes already wait for the agent's next turn. Send this one after it.`)
  }
  if (questionId === undefined && desk.questions.length > 1) {
    return refuse(`Several questions are open. Name one of them: ${listOpen(desk)}.`)
  }
  const question = desk.questions.find(({ id }) => id === (questionId ?? id))
  if (!question) {
    const open = desk.questions.length > 0 ? `Open: ${listOpen(desk)}.` : 'No question is.'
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
  return { ...accept(`Answered ${question.id}.`), question }
}

export function judgeReview(
  { reviewing, lastDecision }: Pending,
  { planHash, decision }: ReviewPlan,
): Verdict {
  if (reviewing === planHash) return accept(`Plan ${planHash} is ${PAST[decision]}.`)
  if (reviewing !== undefined) {
    return refuse(
      `Plan ${planHash} is stale: plan ${reviewing} is the one under review. Read it, and decide on that.`,
    )
  }
  return lastDecision?.planHash === planHash
    ? refuse(`Plan ${planHash} was already ${PAST[lastDecision.decision]}, and the first decision stands.`)
    : refuse('No plan is waiting for review. Decide once one is shown.')
}

type Waiting = Pick<Memo, 'status' | 'questions' | 'planHash' | 'interrupted' | 'next' | 'nextSignal'>

/** The part of the memo that says what the run waits for, and how to go on. */
export function describePending(runId: string, { questions, reviewing, parked }: Pending): Waiting {
  const [question] = questions
  // A resume ends a pause too, so any other cause is the one to show.
  const cause = (parked.find((each) => each.cause.reason !== PAUSED.reason) ?? parked[0])?.cause
  const open = {
    questions: question && firstThatFit(questions, BYTES_OF_QUESTIONS),
    planHash: reviewing,
    interrupted: cause,
  }
  if (question) {
    const answer = isApproval(question) ? 'approve' : 'your answer'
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
