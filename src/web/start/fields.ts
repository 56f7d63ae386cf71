/** The fields of each kind of run, and the input that their values make. The server does all the checking. */
import { EFFORTS } from '../../domain/agent/effort.js'
import { OWN_EXECUTOR } from '../../domain/agent/executor.js'
import { DEPTHS } from '../../domain/research/depth.js'
import type { RunKind } from '../../domain/run/input.js'

export interface Field {
  /** Its name in the input, which is also how a refusal names it. */
  name: string
  label: string
  hint?: string
  /** `lines` is a list with one entry on each line. */
  type: 'prose' | 'text' | 'lines' | 'number' | 'flag' | readonly string[]
}

/** A flag that is set has any text. */
export type Values = Partial<Record<string, string>>

const field = (name: string, label: string, type: Field['type'], hint?: string): Field => ({
  name,
  label,
  type,
  hint,
})

const FOLDER = field('workspace', 'Folder', 'text')
const COMMON = [
  field('model', 'Model', 'text', 'As provider:model. Empty means the server’s.'),
  field('effort', 'Reasoning effort', EFFORTS),
  field('maxCost', 'Cap, in US dollars', 'number', 'The run parks when it has spent this.'),
  field('maxTokens', 'Cap, in tokens', 'number'),
]
const OF_AGENTS = [
  field('approveTools', 'Tools that need approval', 'lines', 'One on each line, such as shell.'),
  field('allowHosts', 'Hosts that commands may reach', 'lines', 'One on each line.'),
  field('systemPrompt', 'Further instructions', 'prose'),
]
const YES = field(
  'yes',
  'Do not wait for me',
  'flag',
  'Approves the plan, and takes the first option of each question.',
)
const PLAIN = {
  main: [
    field('task', 'Task', 'prose'),
    FOLDER,
    field(
      'check',
      'Checks',
      'lines',
      'Shell commands that must pass at the end, one on each line. Optional.',
    ),
  ],
  folded: [
    ...COMMON,
    ...OF_AGENTS,
    field(
      'isolated',
      'Work in a copy',
      'flag',
      'The change lands once it is checked, so you can go on in the folder.',
    ),
    YES,
  ],
}

export const FORMS: Record<RunKind, { summary: string; main: Field[]; folded: Field[] }> = {
  planAndExecute: { summary: 'Nothing changes before you approve its plan.', ...PLAIN },
  agentRun: { summary: 'Starts work at once, with no plan or review.', ...PLAIN },
  project: {
    summary: 'Splits a goal into sessions, which work in parallel.',
    main: [
      field('goal', 'Goal', 'prose', 'Leave it empty to run the plan that the folder has.'),
      field(
        'from',
        'Plan from',
        'lines',
        'Specifications, research folders or task lists, one on each line. These need no goal.',
      ),
      FOLDER,
    ],
    folded: [
      ...COMMON,
      field('parallel', 'Sessions at once', 'number'),
      field(
        'action',
        'How far to go',
        ['plan', 'next'],
        'Only plan, or only the next session. The default is all.',
      ),
      ...OF_AGENTS,
      field('commit', 'Make one git commit for each session', 'flag'),
      YES,
    ],
  },
  research: {
    summary: 'Reads sources, and writes a report with checked claims.',
    main: [
      field('question', 'Question', 'prose'),
      field(
        'sources',
        'Sources',
        'lines',
        'Whole paths or URLs, one on each line. With none, the web is searched.',
      ),
      { ...FOLDER, hint: 'The report goes into research/ there.' },
      field('depth', 'Depth', DEPTHS),
    ],
    folded: [...COMMON, field('search', 'Search the web too', ['searxng', 'brave', 'tavily']), YES],
  },
}

/** A kind's form, with a choice among the executors that the server was given. */
export function formOf(kind: RunKind, executors: string[] = []): (typeof FORMS)[RunKind] {
  const form = FORMS[kind]
  if (kind === 'research' || executors.every((name) => name === OWN_EXECUTOR)) return form
  const hint = `The agent that does the work. The default is ${executors[0] ?? ''}. Waggle always makes the plan. An outside agent takes no cap.`
  const choice = field('executor', 'Executor', [...new Set([...executors, OWN_EXECUTOR])], hint)
  return { ...form, main: [...form.main, choice] }
}

function valueOf({ type }: Field, text: string): unknown {
  if (type === 'flag') return true
  if (type === 'lines') return text.split('\n').flatMap((line) => line.trim() || [])
  // What is not a number is sent as it is, to be refused. Leaving it out would start a run with no cap.
  if (type === 'number') return Number.isFinite(Number(text)) ? Number(text) : text
  return type === 'prose' ? text : text.trim()
}

/** These are sent even if they are empty, so that the refusal names them. With no folder a run would get a scratch one. */
const REQUIRED = ['task', 'question', 'workspace']

export function inputOf(kind: RunKind, values: Values, executors: string[] = []): Record<string, unknown> {
  const { main, folded } = formOf(kind, executors)
  const given = [...main, ...folded].filter(({ name }) => values[name]?.trim() || REQUIRED.includes(name))
  const input = Object.fromEntries(given.map((each) => [each.name, valueOf(each, values[each.name] ?? '')]))
  // A project's briefs may still name the others, unless a cap rules them out.
  if (kind === 'project' && input.executor && (input.maxCost ?? input.maxTokens) === undefined)
    input.executor = [...new Set([input.executor, ...executors])]
  return { kind, ...input }
}
