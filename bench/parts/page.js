// How long the page of `waggle serve` takes to open a run of 5,000 steps, and a plan of 500 sessions.
import { atMost } from '../figures.js'
import { withServe } from '../serve-lab.js'
import { withWireModel } from '../wire-model.js'

const [STEPS, PHASES, WIDTH] = [5000, 10, 50]

const sessionOf = (phase, index) => ({
  name: `part-${phase}-${index}`,
  objective: 'Write the file of this name.',
  verify: `cat part-${phase}-${index}`,
  depends_on: index < 10 ? [] : [index - 10, (index - 10) ^ 1].map((need) => `part-${phase}-${need}`),
})
const phases = Array.from({ length: PHASES }, (_, phase) => ({
  name: `Phase ${phase}`,
  sessions: Array.from({ length: WIDTH }, (_, index) => sessionOf(phase, index)),
}))

let steps = 0
function reply({ tools, messages }) {
  if (!tools) return 'A summary of the steps so far.'
  if (JSON.stringify(messages.slice(0, 2)).includes('Write the parts')) return JSON.stringify({ phases })
  return ++steps < STEPS ? ['__read__', { path: `page-${steps % 100}.txt` }] : 'That was the last step.'
}

const pages = Array.from({ length: 100 }, (_, page) => [`page-${page}.txt`, `Page ${page}.\n`.repeat(40)])

async function measurePage({ newFolder }, { run, msToOpen }) {
  const workspace = await newFolder()
  const { runId, planHash, interrupted } = await run({
    kind: 'project',
    action: 'plan',
    goal: 'Write the parts',
    workspace,
  })
  if (!planHash) throw new Error(`The plan is not under review. ${interrupted?.message}`)
  const planMs = await msToOpen(`/runs/${runId}`, (page) =>
    page.locator('main', { hasText: 'cat part-9-49' }).locator('.as-graph a'),
  )

  const long = await run({
    ...{ kind: 'agentRun', task: 'Read the pages', maxTurns: STEPS, maxContextTokens: 30_000 },
    workspace: await newFolder(Object.fromEntries(pages)),
  })
  if (long.status !== 'complete' || steps !== STEPS) throw new Error(`The run stopped at step ${steps}.`)
  const runMs = await msToOpen(`/runs/${long.runId}`, (page) =>
    page.getByRole('region', { name: 'Conversation' }).getByText('That was the last step.'),
  )
  return [
    atMost('A run of 5,000 steps opens', runMs / 1000, 2, ' s'),
    atMost('A plan of 500 sessions opens, with its review and its graph', planMs / 1000, 2, ' s'),
  ]
}

export default (lab) =>
  withWireModel(reply, (model) =>
    withServe(lab.root, { ...lab.env, ...model }, (served) => measurePage(lab, served)),
  )
