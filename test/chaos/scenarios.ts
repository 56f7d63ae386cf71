// What each workflow is put through. The model is scripted.
import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { hashOf } from '../../src/adapters/hash.js'
import {
  findingsFor,
  json,
  kindOf,
  record,
  scriptedResearcher,
  tasksFor,
  use,
} from '../support/research-model.js'
import type { Seen } from '../support/scripted-model/index.js'
import { sessionIn } from '../support/sessions.js'
import {
  ask,
  command,
  delegate,
  insert,
  shell,
  turnOf,
  write,
  type Steps,
  type Turn,
} from './agent-script.js'

export interface Scenario {
  name: string
  files: Record<string, string>
  /** Files that show that the script was carried out. */
  makes: string[]
  /** Makes the workspace a git repository, whose commits are compared too. */
  git?: true
  /** Each starts a run, when the one before it is complete. */
  commands: string[][]
  /** How many plans the person sends back before approving. */
  revisions?: number
  /** `over` aborts when the trial ends. */
  script: (root: string, over: AbortSignal) => (request: Seen) => Turn
}

export const ANSWER = 'Blue'

export const git = async (root: string, ...args: string[]) =>
  (await promisify(execFile)('git', args, { cwd: root })).stdout

const openingOf = ({ messages }: Seen) => messages[0]?.text ?? ''

const SUB_AGENTS: Record<string, Steps> = {
  Scout: [[shell('cat hive.txt')], 'The hive is empty.'],
  Forager: [
    [command('nectar')],
    [ask('Which flowers?')],
    [write('stores/pollen.txt', 'pollen\n')],
    'Foraged.',
  ],
  Builder: [[command('wax'), command('comb', 'mkdir -p comb && touch comb/cell')], 'Built.'],
}

/** A sub-agent's task is its name. */
const withSubAgents = (main: (request: Seen) => [string, Steps]) => () => (request: Seen) => {
  const name = openingOf(request)
  return turnOf(
    ...(name in SUB_AGENTS ? ([name, SUB_AGENTS[name]] as [string, Steps]) : main(request)),
    request,
  )
}

const WORK: Steps = [
  [command('clean'), write('stores/honey.txt', 'honey\n')],
  [delegate('general', 'Forager'), delegate('general', 'Builder')],
  [insert('hive.txt', 'empty', 'no-more')],
  [command('seal', 'rm -f old.txt')],
  'The hive is stocked.',
]
const STOCK = ['nectar.log', 'comb/cell', 'stores/honey.txt', 'stores/pollen.txt', 'seal.log']
const HIVE = { 'hive.txt': 'The hive is empty\n', 'old.txt': 'old\n' }

export const agentRun: Scenario = {
  name: 'agentRun',
  files: HIVE,
  makes: STOCK,
  commands: [['run', 'Stock the hive', '--no-plan']],
  script: withSubAgents(() => ['main', WORK]),
}

const draft = (version: string) => shell(`echo 'Plan, ${version}' > /.hive/plan.md; echo wrote ${version}`)

const PLANNING: Steps = [
  [delegate('explore', 'Scout'), ask('Which hive?')],
  [draft('first draft')],
  'Planned.',
  [draft('second draft')],
  'Revised.',
]

const planAndExecute: Scenario = {
  name: 'planAndExecute',
  files: HIVE,
  makes: STOCK,
  commands: [['run', 'Stock the hive']],
  revisions: 1,
  script: withSubAgents((request) =>
    (request.system + openingOf(request)).includes('Plan, second draft')
      ? ['executor', WORK]
      : ['planner', PLANNING],
  ),
}

const SESSIONS = [
  { name: 'base', verify: 'test -f base.txt' },
  { name: 'left', depends_on: ['base'], verify: 'grep -q left shared.txt' },
  { name: 'right', depends_on: ['base'], verify: 'grep -q right shared.txt' },
  // What a check writes must never be merged.
  { name: 'flawed', depends_on: ['base'], verify: 'touch litter; sleep 0.1; grep sound flawed.txt' },
  { name: 'top', depends_on: ['left', 'right', 'flawed'], verify: 'test -f top.txt' },
].map((session) => ({ ...session, objective: `Make ${session.name}` }))

const project: Scenario = {
  name: 'project',
  files: { 'shared.txt': 'nobody\n', 'old.txt': 'old\n' },
  makes: ['top.txt', 'flawed.txt', 'right.log'],
  git: true,
  commands: [
    ['project', 'plan', 'Build a diamond'],
    ['project', 'run', '--commit'],
  ],
  script(root, over) {
    const begun = new Set<string>()
    const hasLanded = async (name: string) =>
      (await readFile(join(root, '.ctx/plan.md'), 'utf8')).includes(`| ${name} | completed |`)
    const once = (holds: () => boolean | Promise<boolean>, reply: string) => async () => {
      while (!over.aborted && !(await holds())) await sleep(50)
      return reply
    }
    // `left` and `right` wait for each other, so that it is always `right` that meets the conflict.
    const agents: Record<string, Steps> = {
      planner: [
        [ask('How wide?')],
        json({
          overview: 'A scripted plan.',
          project: 'A diamond.',
          phases: [{ name: 'Build', sessions: SESSIONS }],
        }),
      ],
      base: [[command('base', 'rm -f old.txt; mkdir -p lib; touch base.txt lib/a lib/b')], 'Made base.'],
      left: [[command('left', 'echo left > shared.txt')], once(() => begun.has('right'), 'Made left.')],
      right: [
        [command('right', 'echo right > shared.txt')],
        once(() => hasLanded('left'), 'Made right.'),
        [write('shared.txt', 'left and right\n')],
        'Resolved.',
      ],
      flawed: [
        [write('flawed.txt', 'not\n')],
        'Made flawed.',
        [insert('flawed.txt', 'not', 'unsound')],
        'Mended.',
      ],
      top: [[ask('How high?')], [command('top', 'touch top.txt')], 'Made top.'],
    }
    return (request) => {
      const name = sessionIn(request) || 'planner'
      begun.add(name)
      return turnOf(name, agents[name], request)
    }
  },
}

const FACTS: Record<string, Record<string, string>> = {
  bridge: {
    'When did the bridge open?': 'The bridge opened in 1932 after long delays.',
    'How long is the bridge?': 'The bridge is 503 metres long.',
    'Who designed the bridge?': 'The bridge was designed by a railway company.',
  },
  tunnel: {
    'How deep is the tunnel?': 'The tunnel lies 48 metres deep under the strait.',
    'What lines the tunnel?': 'The tunnel is lined with cast iron.',
  },
  ferry: { 'Who runs the ferry?': 'The ferry is run by a cooperative of islanders.' },
}
const CUES = Object.assign({}, ...Object.values(FACTS))
const item = (topic: string) => ({
  topic,
  type: 'research',
  priority: 'medium',
  questions: Object.keys(FACTS[topic]),
})

const researcher = scriptedResearcher(CUES, {
  brief: ({ last }) =>
    json(
      last.includes(ANSWER)
        ? { goal: 'Describe the crossings', scope_items: [item('bridge'), item('tunnel')] }
        : { goal: '', scope_items: [], ambiguous: true, ask_user: 'Which strait?' },
    ),
  change: () => json({ changes: [{ scope_item_id: 'new', ...item('ferry') }] }),
  plan: (request) =>
    json({
      tasks: tasksFor(request).map((task) => ({
        ...task,
        description: `${task.description}: ${task.search_queries[0]}`,
        search_queries: task.search_queries.slice(0, 1),
      })),
    }),
  // One answer a task, so that the bridge takes three rounds.
  task: (request) =>
    [use('search', { query: 'strait' }), record(findingsFor(request, CUES)[0]), 'That is all.'][request.turn],
})

const research: Scenario = {
  name: 'research',
  makes: ['out/output/report.md', 'out/output/report-1.md'],
  files: Object.fromEntries(
    Object.entries(FACTS).map(([topic, facts]) => [
      `notes/${topic}.md`,
      `${Object.values(facts).join(' ')}\n`,
    ]),
  ),
  commands: [
    [
      'research',
      'What crosses the strait?',
      '--sources',
      'notes',
      '--depth',
      'comprehensive',
      '--out',
      'out',
    ],
    ['research', '--continue', 'out', 'Add the ferry'],
  ],
  script: (root) => (request) => ({
    key: `${kindOf(request)} ${hashOf(json(request.messages.map(({ text }) => text)).replaceAll(root, ''), 8)}`,
    reply: researcher(request),
  }),
}

export const SCENARIOS = [agentRun, planAndExecute, project, research]
