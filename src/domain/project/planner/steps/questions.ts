/**
 * The steps that build a plan. Each is one short question with a flat schema. Every field is required, since a small
 * model under constrained decoding omits any that is optional.
 */
import { parse } from 'unbash'
import { z } from 'zod'
import { whyNoCheck } from '../../../checks/cannot-fail.js'
import { boundedList, boundedText } from '../../../run/proposals.js'
import { excerpt, oneLine, paragraphs } from '../../../text.js'
import { asCheck } from '../../files/brief.js'
import { SESSION_TYPES } from '../../files/templates.js'
import { MAX_NAME_CHARS } from '../proposal.js'
import { normalizeName } from '../layout.js'
import { checkForm, commandForm, type CheckForm } from './checks.js'
import type { PlanContext } from './context.js'
import { CHECK_KINDS, remaining, type Outline, type OutlineSession } from './outline.js'

const MAX_NEW_SESSIONS = 8
const MAX_LISTED_CHARS = 3000

/** With `faults`, `outline` is what to go on with if no try is better. With no `outline`, nothing is usable. */
interface Answered {
  outline?: Outline
  faults: string[]
}

interface Question<Answer = unknown> {
  prompt: string
  schema: z.ZodType<Answer>
  apply(answer: Answer): Answered
}

const question = <Answer>(asked: Question<Answer>): Question => asked

const withChanges = (outline: Outline, { label }: OutlineSession, changes: Partial<OutlineSession>) => ({
  ...outline,
  sessions: outline.sessions.map((each) => (each.label === label ? { ...each, ...changes } : each)),
})

const lineOf = ({ label, state, objective }: OutlineSession) =>
  `- ${label}${state === 'finished' ? ' (finished)' : ''}: ${objective}`

const listed = (title: string, sessions: OutlineSession[]) =>
  sessions.length > 0 && `${title}\n${excerpt(sessions.map(lineOf).join('\n'), MAX_LISTED_CHARS)}`

const present = ({ label, objective, verify }: OutlineSession) =>
  `The session "${label}": ${objective}${verify ? `\nIts check so far: ${verify}` : ''}`

const tidy = (items: string[]) => [...new Set(items.map((item) => oneLine(item)).filter(Boolean))]

const STATE_AFTER = { keep: 'kept', change: 'written', drop: 'dropped' } as const

const decide = (outline: Outline, session: OutlineSession, { request, isRevision }: PlanContext) =>
  question({
    prompt: paragraphs(
      request,
      present(session),
      `What should happen to this session, given ${isRevision ? 'what the user asks' : 'the goal'}? "keep" leaves it as it is, "change" rewrites it, and "drop" removes it. Keep it unless there is a reason not to.`,
      'Reply as {"reason": "one short sentence", "action": "keep, change or drop"}',
    ),
    schema: z.object({ reason: boundedText(200), action: z.enum(['keep', 'change', 'drop']) }),
    apply: ({ action }) => ({
      outline: withChanges(outline, session, { state: STATE_AFTER[action] }),
      faults: [],
    }),
  })

/** A name that the plan has already adds nothing, unless it brings back a dropped session. */
function withSession(sessions: OutlineSession[], added: { name: string; objective: string }) {
  const name = normalizeName(added.name.slice(0, MAX_NAME_CHARS))
  const objective = oneLine(added.objective)
  const same = sessions.find((session) => normalizeName(session.name) === name)
  if (!name || !objective) return sessions
  if (!same) return [...sessions, { label: name, name, objective, state: 'written' as const, depends_on: [] }]
  return same.state === 'dropped'
    ? sessions.with(sessions.indexOf(same), { ...same, objective, state: 'written' })
    : sessions
}

const hasWork = (sessions: OutlineSession[]) =>
  sessions.some(({ state }) => state === 'kept' || state === 'written')

/** A project with no tests gets no check of its own, since a model would invent a command that never passes. */
const asksForProjectCheck = ({ verify }: Outline, { isRevision, testCommand, hasTests }: PlanContext) =>
  isRevision || (verify === undefined && testCommand === undefined && hasTests)

/** The steps that write a session's brief. A new session has its objective from the list. */
function stepsFor({ label, state, phase }: OutlineSession, position: number): Outline['steps'] {
  if (state !== 'written') return []
  const kinds = [phase !== undefined && 'restate', 'describe', position > 0 && 'depend', 'check'] as const
  return kinds.flatMap((kind) => (kind ? { kind, label } : []))
}

function list(outline: Outline, context: PlanContext) {
  const existing = remaining(outline.sessions)
  return question({
    prompt: paragraphs(
      context.request,
      listed('The plan has these sessions already:', existing),
      existing.length > 0
        ? 'List only the sessions that must be added to these, in the order of the work. The list may be empty.'
        : 'List the sessions that reach the goal, in the order of the work.',
      'Give one session for each separate thing that is asked for, and no more. A session makes a change to files, and includes its own tests: reading, testing or reviewing is not a session. Its name is two or three words. Its objective is a sentence with every detail of the goal that it needs, such as file names and exact values.',
      'Reply as {"sessions": [{"name": "...", "objective": "..."}]}',
    ),
    schema: z.object({
      sessions: boundedList(
        z.object({ name: boundedText(40), objective: boundedText(400) }),
        hasWork(existing) ? 0 : 1,
        MAX_NEW_SESSIONS,
      ),
    }),
    apply(answer) {
      const sessions = answer.sessions.reduce(withSession, outline.sessions)
      if (!hasWork(sessions))
        return { faults: ['Give at least one session, with a new name and an objective.'] }
      const steps = remaining(sessions).flatMap(stepsFor)
      if (asksForProjectCheck(outline, context)) steps.push({ kind: 'projectCheck' })
      return {
        outline: { ...outline, sessions, steps, verify: outline.verify ?? context.testCommand },
        faults: [],
      }
    },
  })
}

const restate = (outline: Outline, session: OutlineSession, { request }: PlanContext) =>
  question({
    prompt: paragraphs(
      request,
      present(session),
      'This session must change. Give its new objective: a sentence with every detail that it needs.',
      'Reply as {"objective": "..."}',
    ),
    schema: z.object({ objective: boundedText(400) }),
    apply: ({ objective }) =>
      oneLine(objective) === ''
        ? { faults: ['The objective is empty.'] }
        : { outline: withChanges(outline, session, { objective: oneLine(objective) }), faults: [] },
  })

const describe = (outline: Outline, session: OutlineSession) =>
  question({
    prompt: paragraphs(
      present(session),
      `Describe this session, with these fields:
- "type": feature, bugfix, refactor or research
- "files": the paths of the files that it creates or changes
- "criteria": one or two short facts that are true once it is done
- "check": "function" if it adds or changes a function that returns a value, "text" if it only writes documentation or settings, or else "command"`,
    ),
    schema: z.object({
      type: z.enum(SESSION_TYPES),
      files: boundedList(boundedText(120), 0, 5),
      criteria: boundedList(boundedText(200), 1, 3),
      check: z.enum(CHECK_KINDS),
    }),
    apply: ({ type, files, criteria, check: checkKind }) => ({
      outline: withChanges(outline, session, {
        type,
        context_files: tidy(files.map((path) => path.replace(/^\.\//, ''))),
        criteria: tidy(criteria),
        checkKind,
      }),
      faults: [],
    }),
  })

function depend(outline: Outline, session: OutlineSession) {
  const earlier = remaining(outline.sessions.slice(0, outline.sessions.indexOf(session)))
  // Two sessions that change one file at the same time would conflict.
  const sharingFiles = (session.context_files ?? []).flatMap(
    (path) => earlier.findLast(({ context_files }) => context_files?.includes(path))?.label ?? [],
  )
  return question({
    prompt: paragraphs(
      listed('Earlier sessions:', earlier),
      present(session),
      session.depends_on.length > 0 && `So far it depends on ${session.depends_on.join(', ')}.`,
      'Does this session use, test or document what an earlier session makes? List only those sessions. If it can be done without them, the list is empty.',
      'Reply as {"depends_on": []}',
    ),
    schema: z.object({
      depends_on: boundedList(z.enum(earlier.map(({ label }) => label)), 0, Math.min(earlier.length, 8)),
    }),
    apply: ({ depends_on }) => ({
      outline: withChanges(outline, session, { depends_on: [...new Set([...depends_on, ...sharingFiles])] }),
      faults: [],
    }),
  })
}

function whyUnusable(command: string | undefined): string | undefined {
  if (command === undefined) return undefined
  return parse(command).errors?.length
    ? `\`${oneLine(command, 200)}\` is not valid shell, so it can never pass. Give a shorter command, and close every quote.`
    : whyNoCheck('The command', command)
}

/** Asks for a check. If no try gives a usable one, the plan goes on with `outline` as it is. */
const checkQuestion = (
  outline: Outline,
  about: string,
  form: CheckForm,
  accept: (command: string | undefined) => Answered,
): Question => ({
  prompt: paragraphs(about, form.request),
  schema: form.schema,
  apply(answer) {
    const read = form.read(answer)
    if ('problem' in read) return { outline, faults: [read.problem] }
    const command = asCheck(read.command)
    const problem = whyUnusable(command)
    return problem ? { outline, faults: [problem] } : accept(command)
  },
})

function check(outline: Outline, session: OutlineSession) {
  const { context_files: files = [], criteria = [] } = session
  const about = `${present(session)}\nIts files: ${files.join(', ')}\nIt is done when: ${criteria.join(' ')}`
  return checkQuestion(outline, about, checkForm(session), (verify) => ({
    // The project's tests are a weak check of one session, but better than none.
    outline: withChanges(outline, session, { verify }),
    faults:
      verify !== undefined && verify === outline.verify
        ? [`\`${verify}\` runs anyway, and may pass before the work. Test what this session adds.`]
        : [],
  }))
}

function projectCheck(outline: Outline, { request }: PlanContext) {
  const hint = outline.verify
    ? `Repeat this one unless the user asks for another: ${outline.verify}`
    : 'Leave it empty if the project has no tests.'
  const form = commandForm(
    `Which shell command runs all of this project's tests? No work is merged unless it passes. ${hint}`,
  )
  return checkQuestion(outline, request, form, (verify = outline.verify) => ({
    outline: { ...outline, verify },
    faults: [],
  }))
}

const TITLES = {
  list: 'list of sessions',
  projectCheck: 'check for the project',
  decide: 'decision on',
  restate: 'objective for',
  describe: 'brief for',
  depend: 'dependencies for',
  check: 'check for',
}

/** What the next step gives, such as "check for export-csv". Undefined once the plan is whole. */
export const nextTitle = ({ steps: [step] }: Outline): string | undefined =>
  step && ('label' in step ? `${TITLES[step.kind]} ${step.label}` : TITLES[step.kind])

export function nextQuestion(
  { steps: [step, ...steps], ...settled }: Outline,
  context: PlanContext,
): Question {
  const outline = { ...settled, steps }
  if (!step) throw new Error('The plan has no step left.')
  if (!('label' in step))
    return step.kind === 'list' ? list(outline, context) : projectCheck(outline, context)
  const session = outline.sessions.find(({ label }) => label === step.label)
  if (!session) throw new Error(`The plan has no session ${step.label}.`)
  return { decide, restate, describe, depend, check }[step.kind](outline, session, context)
}
