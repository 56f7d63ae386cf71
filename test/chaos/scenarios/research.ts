// A question to the user, a review, three rounds over local files, the report and a continuation.
import { hashOf } from '../../../src/adapters/hash.js'
import {
  findingsFor,
  json,
  kindOf,
  record,
  scriptedResearcher,
  tasksFor,
  use,
} from '../../support/research-model.js'
import type { Reply, Seen } from '../../support/scripted-model/index.js'
import type { Turn } from '../agent-script.js'
import { comparable } from '../disk.js'
import { ANSWER, type Scenario } from '../scenario.js'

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

/** A request of research is known by all that it says. */
export const researchTurn = (root: string, request: Seen, reply: Reply): Turn => ({
  key: `${kindOf(request)} ${hashOf(comparable(json(request.messages.map(({ text }) => text)), root), 8)}`,
  reply,
})

const CONTINUE = ['research', '--continue', 'out', 'Add the ferry']

export const research: Scenario = {
  name: 'research',
  makes: ['out/output/report.md', 'out/output/report-1.md'],
  files: Object.fromEntries(
    Object.entries(FACTS).map(([topic, facts]) => [
      `notes/${topic}.md`,
      `${Object.values(facts).join(' ')}\n`,
    ]),
  ),
  runs: [
    {
      start: [
        'research',
        'What crosses the strait?',
        ...'--sources notes --depth comprehensive --out out'.split(' '),
      ],
    },
    {
      start: CONTINUE,
      again: { start: CONTINUE, turn: (request) => ({ key: '', reply: researcher(request) }) },
    },
  ],
  script: ({ root }) => ({ turn: (request) => researchTurn(root, request, researcher(request)) }),
}
