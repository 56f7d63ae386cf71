/** What another agent may do to a run in a person's name. Approvals, grants and limits stay with the person. */
import { WaggleError } from '../errors.js'
import { forbidden, refusal } from './ceiling.js'
import type { Memo } from './memo.js'
import { PAUSED } from './pending.js'
import { hostsAskedIn, isApproval, type PendingQuestion } from './questions.js'
import { settingsOf, type Settings } from './settings.js'

type Waiting = Pick<Memo, 'questions' | 'planHash' | 'interrupted' | 'next'>

const LIMITS = ['maxCost', 'maxTokens', 'maxTurns'] as const

export const isForPerson = (question: PendingQuestion): boolean =>
  isApproval(question) || hostsAskedIn(question) !== undefined

export const plainQuestions = ({ questions = [] }: Waiting): PendingQuestion[] =>
  questions.filter((question) => !isForPerson(question))

/** By a `pause`, as opposed to a run whose process has gone. */
export const isPausedByPerson = ({ interrupted }: Waiting): boolean =>
  interrupted?.isAlsoPaused ?? interrupted?.message === PAUSED.message

export const onlyThePerson = (what: string, next?: string): WaggleError =>
  new WaggleError(`Only the user may ${what}, so nothing was sent. Tell the user.`, {
    code: 'forbidden',
    next,
  })

const theirs = (field: string, why: string): WaggleError =>
  new WaggleError(`${field}: ${why}. Leave it out, or ask the user.`, { code: 'forbidden', field })

interface Start extends Settings {
  kind: string
  question?: unknown
  brief?: unknown
}

/** Such a start resumes any research that is open in `out`, with its settings as changes. */
export const mayResume = ({ kind, question, brief }: Start): boolean =>
  kind === 'research' && (question ?? brief) === undefined

/** Throws if a start would approve its own plans, or loosen what the person has `given` every run. */
export function requireDelegable(start: Start, given: Settings, allowsYes: boolean): void {
  if (start.yes && !allowsYes) throw forbidden(refusal('yes', 'true', '--yes'))
  for (const name of LIMITS) {
    const limit = given[name] ?? Infinity
    if ((start[name] ?? 0) > limit) throw theirs(name, `the user's limit is ${limit}`)
  }
  if (start.modelInfo && given.maxCost !== undefined)
    throw theirs('modelInfo', "prices decide when the user's cap is reached")
  const dropped = given.approveTools?.filter((tool) => start.approveTools?.includes(tool) === false) ?? []
  if (dropped.length > 0) throw theirs('approveTools', `the user approves each call of ${dropped.join(', ')}`)

  const [changed] = Object.keys(settingsOf(start))
  if (mayResume(start) && changed)
    throw theirs(changed, 'only the user may change the settings of research that has begun')
}

/** A follow-up inherits its settings. Where the person loosened those for one run, it gets what they have `given` every run. */
export function withinGivenLimits(inherited: Settings, given: Settings = {}): Settings {
  const held = { ...inherited }
  for (const name of LIMITS) held[name] &&= Math.min(held[name], given[name] ?? Infinity)
  held.approveTools &&= [...new Set([...held.approveTools, ...(given.approveTools ?? [])])]
  return held
}

/**
 * The plain question that an answer is for, or undefined if nothing is open. An id never comes to mean another
 * question, so an answer that names it cannot reach an approval that opens meanwhile.
 */
export function questionToAnswer(run: Waiting, questionId: string | undefined): string | undefined {
  const { questions = [], planHash, next } = run
  const named = questions.filter(({ id }) => id === (questionId ?? id))
  const [first, ...others] = plainQuestions({ questions: named })
  if (first && others.length === 0) return first.id
  const open = plainQuestions(run).map(({ id }) => id)
  if (first)
    throw new WaggleError(
      `Several questions are open. Give one of these as questionId: ${open.join(', ')}.`,
      {
        field: 'questionId',
      },
    )
  if (named[0])
    throw onlyThePerson(isApproval(named[0]) ? 'approve or deny a call' : 'allow or deny a host', next)
  if (planHash !== undefined) throw onlyThePerson('decide on the plan', next)
  if (questionId === undefined) return undefined
  throw new WaggleError(
    `Question ${questionId} is not open: it was answered already, or never asked. Open: ${open.join(', ') || 'none'}.`,
    { code: 'refused', field: 'questionId' },
  )
}
