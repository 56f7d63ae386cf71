// How long the page of `waggle serve` takes to open a run of 5,000 steps, and a plan of 500 sessions.
import { atMost } from '../figures.js'
import { withServe } from '../serve-lab.js'
import { withWireModel } from '../wire-model.js'
import { projectFiles } from './project.js'

const [STEPS, SESSIONS] = [5000, 500]

let steps = 0
function reply({ tools, messages }) {
  if (!tools) return 'A summary of the steps so far.'
  if (JSON.stringify(messages.slice(0, 2)).includes('Keep this plan')) return 'The plan is kept.'
  return ++steps < STEPS ? ['__read__', { path: `page-${steps % 100}.txt` }] : 'That was the last step.'
}

const sessions = Array.from({ length: SESSIONS }, (_, index) => ({
  name: `part-${index}`,
  needs: index < 10 ? [] : [`part-${index - 10}`, `part-${index - 9}`],
  seconds: 0,
  check: `cat part-${index}`,
}))

const pages = Array.from({ length: 100 }, (_, page) => [`page-${page}.txt`, `Page ${page}.\n`.repeat(40)])

async function measurePage({ newFolder }, { run, msToOpen }) {
  const workspace = await newFolder(projectFiles(sessions))
  const plan = await run({ kind: 'project', action: 'plan', goal: 'Keep this plan', workspace })
  if (plan.project.counts.total !== SESSIONS || !plan.planHash)
    throw new Error('The plan is not under review.')
  const planMs = await msToOpen(`/runs/${plan.runId}`, (page) =>
    page
      .locator('main', { has: page.getByRole('button', { name: 'Approve' }) })
      .getByRole('link', { name: `part-${SESSIONS - 1}` }),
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
    atMost('A plan of 500 sessions opens, with its review', planMs / 1000, 2, ' s'),
  ]
}

export default (lab) =>
  withWireModel(reply, (model) =>
    withServe(lab.root, { ...lab.env, ...model }, (served) => measurePage(lab, served)),
  )
