// The runs that are recorded, each with the status that it is left in. Every model is a scripted test double.
import { join } from 'node:path'
import { PLAN_FS_PATH } from '../../dist/index.js'
import { agentRuns } from './runs-agent.js'
import { recoveryRuns } from './runs-recovery.js'
import { researchRuns } from './runs-research.js'
import { answering, approve, ask, EGGS, HOW_LONG, HOW_MANY, setupIn, shell, WEEKS } from './setup.js'

const session = (name, ...depends_on) => ({
  name,
  objective: `Write ${name}`,
  depends_on,
  verify: `test -f ${name}`,
})
const PROPOSAL = JSON.stringify({
  phases: [{ name: 'Greet', sessions: [session('hello'), session('bye', 'hello'), session('wave', 'bye')] }],
})

/** Answers a research prompt by its kind. It can read about eggs, and gives prose for anything else. */
const researcher = () =>
  answering((text) => {
    if (text.startsWith('You plan research tasks')) {
      const items = [...text.matchAll(/^(\w+): (.+) \(type /gm)]
      const tasks = items.map(([, scope_item_id, topic]) => ({
        scope_item_id,
        kind: 'research',
        description: topic,
        search_queries: [topic],
      }))
      return JSON.stringify({ tasks })
    }
    const findings = [{ passage: 1, question: 1, quote: EGGS, claim: EGGS }]
    return text.includes(HOW_MANY) ? JSON.stringify({ findings }) : 'I would rather not say.'
  })

/** `origin` is that of `serveWeb`. */
export function runsIn(root, env, origin) {
  const setup = setupIn(root, env)
  const { hive, at } = setup
  const study = (id) => {
    const { workspace } = at(id, 'sources')
    workspace.write('queens.md', `${EGGS}\n`)
    workspace.write('workers.md', `${WEEKS}\n`)
    return { id, sources: [workspace.root], out: join(root, id), depth: 'executive' }
  }
  const planProject = (id, name, onPlan) => hive([PROPOSAL]).planProject('Greet', { ...at(id, name), onPlan })

  return {
    'agent-waiting': [
      'needs_input',
      (id) => hive([shell('touch notes'), ask('Which language?')]).run('Greet', at(id)),
    ],
    'agent-finished': [
      'complete',
      // The system prompt makes its input too large for history.
      (id) =>
        hive([shell('echo Salut > greeting'), 'Wrote Salut.'], {
          historyLimit: 20,
          systemPrompt: '蜂'.repeat(70_000),
        }).run('Write a greeting', { ...at(id), conversationId: 'greetings' }),
    ],
    'plan-waiting': [
      'needs_input',
      (id) => hive([shell(`echo Write Salut > ${PLAN_FS_PATH}`), 'Planned.']).planAndExecute('Greet', at(id)),
    ],
    'plan-finished': [
      'complete',
      async (id) => {
        const replies = [
          ['__sub_agent__', { agent: 'explore', prompt: 'What is here?' }],
          shell('ls'),
          'Nothing yet.',
          ask('Which language?'),
          shell(`echo Write Bonjour > ${PLAN_FS_PATH}`),
          'Planned.',
          shell(`echo Write Salut > ${PLAN_FS_PATH}`),
          'Revised.',
          ['TaskCreate', { subject: 'Write the greeting' }],
          shell('echo Salut > greeting.txt'),
          'Done.',
        ]
        const agent = hive(replies, { maxIterations: 2, historyLimit: 70 })
        const decisions = [{ decision: 'revise', notes: 'Less formal' }, approve()]
        await agent.planAndExecute('Write a greeting', { ...at(id), onQuestion: () => 'French' })
        return agent.resume(id, { maxTurns: 10, onPlan: () => decisions.shift() })
      },
    ],
    'research-waiting': ['needs_input', (id) => hive().research(HOW_MANY, study(id))],
    'research-midway': [
      'interrupted',
      (id) => {
        const scope_items = [
          { topic: 'queen eggs', type: 'research', questions: [HOW_MANY] },
          { topic: 'worker bees live', type: 'research', questions: [HOW_LONG] },
        ]
        return hive(undefined, { llm: researcher() }).research(
          { brief: { goal: 'Bees', scope_items } },
          study(id),
        )
      },
    ],
    'research-finished': [
      'complete',
      async (id) => {
        const options = study(id)
        await hive().research(HOW_MANY, options)
        await hive().review(id, approve())
        return hive().continueResearch(options.out, HOW_LONG)
      },
    ],
    'project-waiting': ['needs_input', (id) => planProject(id, id)],
    'project-planned': ['complete', (id) => planProject(id, 'project-finished', approve)],
    'project-finished': [
      'complete',
      // The first session claims too early to be done, and is repaired.
      (id) =>
        hive(['Done.', ...['hello', 'bye', 'wave'].flatMap((name) => [shell(`touch ${name}`), 'Done.'])], {
          historyLimit: 60,
        }).runProject(at(id)),
    ],
    'project-midway': [
      'needs_input',
      async (id) => {
        await planProject(`${id}-plan`, id, approve)
        return hive([shell('touch hello'), 'Done.', shell('echo recorded > bye'), ask('Go on?')]).runProject(
          at(id),
        )
      },
    ],
    ...agentRuns(setup),
    ...recoveryRuns(setup),
    ...researchRuns(setup, origin),
  }
}
