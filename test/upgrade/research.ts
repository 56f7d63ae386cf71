// What the last release leaves of `research`.
import { hashOf } from '../../src/adapters/hash.js'
import { findingsFor, json, scriptedResearcher } from '../support/research-model.js'
import type { Seen } from '../support/scripted-model/index.js'
import type { Story, User } from './user.js'

const FACTS = {
  bridge: { 'When did the bridge open?': 'The bridge opened in 1932 after long delays.' },
  tunnel: { 'How deep is the tunnel?': 'The tunnel lies 48 metres deep under the strait.' },
  ferry: { 'Who runs the ferry?': 'The ferry is run by a cooperative of islanders.' },
}
type Topic = keyof typeof FACTS
const CUES = Object.assign({}, ...Object.values(FACTS))
const factOf = (topic: Topic) => Object.values(FACTS[topic])[0]
const item = (topic: Topic) => ({
  topic,
  type: 'research',
  priority: 'medium',
  questions: Object.keys(FACTS[topic]),
})

const researcher = scriptedResearcher(CUES, {
  brief: () => json({ goal: 'Describe the crossings', scope_items: [item('bridge'), item('tunnel')] }),
  change: () => json({ changes: [{ scope_item_id: 'new', ...item('ferry') }] }),
})

/** The release read passages in one call, where a task is now an agent. */
const isReleasedReading = ({ system }: Seen) => system.startsWith('You find evidence in passages')

const common = {
  files: Object.fromEntries(
    Object.keys(FACTS).map((topic: Topic) => [`notes/${topic}.md`, `${factOf(topic)}\n`]),
  ),
  script: (request: Seen) => ({
    key: `${request.system.slice(0, 30)} ${hashOf(json(request.messages), 8)}`,
    reply: isReleasedReading(request) ? json({ findings: findingsFor(request, CUES) }) : researcher(request),
  }),
}

const research = ({ id }: User, ...flags: string[]) => [
  ...['research', 'What crosses the strait?', '--sources', 'notes', '--out', 'out', '--id', id],
  ...flags,
]

function expectReport(user: User, result, topics: Topic[]) {
  const counts = { answered: topics.length, questions: topics.length }
  expect(result).toMatchObject({ code: 0, status: 'complete', research: counts })
  const findings = JSON.parse(user.read('out/output/findings.json'))
  expect(findings.map(({ quote }) => quote).sort()).toEqual(topics.map(factOf).sort())
  for (const topic of topics) expect(user.read('out/output/report.md')).toContain(factOf(topic).slice(0, -1))
  return findings.map(({ verdict }) => verdict)
}

const ALL: Topic[] = ['bridge', 'tunnel', 'ferry']

export const RESEARCH_STORIES: Story[] = [
  {
    ...common,
    id: 'brief-in-review',
    title: 'a brief under review is approved',
    before: (user) => user.old(...research(user)),
    async after(user) {
      expectReport(user, await user.now('approve', user.id, '--resume'), ['bridge', 'tunnel'])
    },
  },
  {
    ...common,
    id: 'researching',
    title: 'research killed among its tasks is resumed, and continued',
    // One task's reply is stored, and the other's never comes.
    script: (request, user) =>
      isReleasedReading(request) && request.last.includes('How deep') && !user.hasUpgraded()
        ? { key: 'cut short', reply: new Promise(() => undefined) }
        : common.script(request),
    before: (user) => user.oldKilledAt('reply.stored 3', ...research(user, '--yes')),
    async after(user) {
      expectReport(user, await user.now('resume'), ['bridge', 'tunnel'])
      expectReport(user, await user.now('continue', 'Add the ferry', '--yes'), ALL)
    },
  },
  {
    ...common,
    id: 'researched',
    title: 'finished research is continued, its claims are judged, and its first report is kept',
    before: (user) => user.old(...research(user, '--yes')),
    async after(user) {
      const first = user.read('out/output/report.md')
      const result = await user.now('research', '--continue', 'out', 'Add the ferry', '--yes')
      expect(expectReport(user, result, ALL)).toEqual(ALL.map(() => 'supported'))
      expect(user.read('out/output/report-1.md')).toBe(first)
    },
  },
]
