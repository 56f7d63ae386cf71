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
import type { PlanContext } from './context.js'
import { remaining, type Outline, type OutlineSession } from './outline.js'

const MAX_NEW_SESSIONS = 8
const MAX_CHECK_CHARS = 400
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

const decide = (outline: Outline, session: OutlineSession, { isRevision }: PlanContext) =>
  question({
    prompt: paragraphs(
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

function list(outline: Outline, context: PlanContext) {
  const existing = remaining(outline.sessions)
  return question({
    prompt: paragraphs(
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
      const steps: Outline['steps'] = sessions
        .filter(({ state }) => state === 'written')
        .flatMap(({ label }) => [
          { kind: 'describe', label },
          { kind: 'check', label },
        ])
      if (asksForProjectCheck(outline, context)) steps.push({ kind: 'projectCheck' })
      return {
        outline: { ...outline, sessions, steps, verify: outline.verify ?? context.testCommand },
        faults: [],
      }
    },
  })
}

function describe(outline: Outline, session: OutlineSession) {
  const before = outline.sessions.slice(0, outline.sessions.indexOf(session))
  const earlier = remaining(before)
  const isRewritten = session.phase !== undefined
  const fields = {
    objective: isRewritten && 'what the session must do now, in a sentence or two',
    type: 'feature, bugfix, refactor or research',
    files: 'the paths of the files that it reads or changes',
    criteria: 'one to three short facts that are true once it is done',
    depends_on:
      earlier.length > 0 &&
      'the earlier sessions whose code it calls or changes. Leave it empty if it can be done without them',
  }
  const shape = z.object({
    objective: boundedText(400),
    type: z.enum(SESSION_TYPES),
    files: boundedList(boundedText(120), 0, 5),
    criteria: boundedList(boundedText(200), 1, 3),
    depends_on: boundedList(z.enum(earlier.map(({ label }) => label)), 0, Math.min(earlier.length, 8)),
  })
  const schema: z.ZodType<Partial<z.infer<typeof shape>>> = shape.omit({
    ...(!fields.objective && { objective: true }),
    ...(!fields.depends_on && { depends_on: true }),
  })
  const asked = Object.entries(fields).flatMap(([name, meaning]) =>
    meaning ? [`- "${name}": ${meaning}`] : [],
  )
  return question({
    prompt: paragraphs(
      listed('Earlier sessions:', earlier),
      present(session),
      session.depends_on.length > 0 && `So far it depends on ${session.depends_on.join(', ')}.`,
      `Describe only this session, with these fields:\n${asked.join('\n')}`,
    ),
    schema,
    apply: ({ objective = '', type, files = [], criteria = [], depends_on = [] }) => ({
      outline: withChanges(outline, session, {
        objective: oneLine(objective) || session.objective,
        type,
        context_files: tidy(files),
        criteria: tidy(criteria),
        depends_on: tidy(depends_on),
      }),
      faults: [],
    }),
  })
}

const commandSchema = z.object({ command: boundedText(MAX_CHECK_CHARS) })

function whyUnusable(command: string | undefined): string | undefined {
  if (command === undefined) return undefined
  return parse(command).errors?.length
    ? `\`${oneLine(command, 200)}\` is not valid shell, so it can never pass. Give a shorter command, and close every quote.`
    : whyNoCheck('The command', command)
}

/** A small model follows an example more closely than a rule. */
const EXAMPLE_CHECKS: [files: RegExp, example: string][] = [
  [/\.[cm]?js$/, `node -e "import('./math.js').then(m => assert.equal(m.double(2), 4))"`],
  [/\.py$/, `python3 -c "from maths import double; assert double(2) == 4"`],
  [/\.sh$/, `test "$(sh double.sh 2)" = 4`],
  [/\.(md|txt|rst|json|ya?ml|toml|html)$/, `grep -q 'Installation' README.md`],
]

function check(outline: Outline, session: OutlineSession) {
  const { context_files: files = [], criteria = [] } = session
  const [, example] = EXAMPLE_CHECKS.find(([pattern]) => files.some((path) => pattern.test(path))) ?? []
  return question({
    prompt: paragraphs(
      `${present(session)}\nIts files: ${files.join(', ')}\nIt is done when: ${criteria.join(' ')}`,
      "Give one shell command that checks this session alone. It runs in the workspace's root. It must fail now, and exit with 0 once the session is done. Printing a result checks nothing.",
      example && `An example from another project:\n${example}`,
      'Reply as {"command": "..."}',
    ),
    schema: commandSchema,
    apply(answer) {
      const command = asCheck(answer.command)
      const fault = whyUnusable(command)
      if (fault) return { outline, faults: [fault] }
      // The project's tests are a weak check of one session, but better than none.
      const isProjectCheck = command !== undefined && command === outline.verify
      return {
        outline: withChanges(outline, session, { verify: command }),
        faults: isProjectCheck
          ? [
              `\`${command}\` runs anyway, and may pass before the work. Give a command that tests what this session adds.`,
            ]
          : [],
      }
    },
  })
}

const projectCheck = (outline: Outline) =>
  question({
    prompt: paragraphs(
      `Which shell command runs all of this project's tests? No work is merged unless it passes. ${outline.verify ? `Repeat this one unless the user asks for another: ${outline.verify}` : 'Leave it empty if the project has no tests.'}`,
      'Reply as {"command": "..."}',
    ),
    schema: commandSchema,
    apply(answer) {
      const command = asCheck(answer.command)
      const fault = whyUnusable(command)
      return fault
        ? { outline, faults: [fault] }
        : { outline: { ...outline, verify: command ?? outline.verify }, faults: [] }
    },
  })

const TITLES = {
  list: 'list of sessions',
  projectCheck: 'check for the project',
  decide: 'decision on',
  describe: 'brief for',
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
  if (!('label' in step)) return step.kind === 'list' ? list(outline, context) : projectCheck(outline)
  const session = outline.sessions.find(({ label }) => label === step.label)
  if (!session) throw new Error(`The plan has no session ${step.label}.`)
  return { decide, describe, check }[step.kind](outline, session, context)
}
