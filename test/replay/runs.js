// The runs that are recorded, each with the status that it is left in. Every model is a scripted test double.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { PLAN_FS_PATH } from '../../dist/index.js'
import { REPLIES, researcher } from './researcher.js'
import { agentRuns } from './runs-agent.js'
import { checkedRuns } from './runs-checked.js'
import { interactiveRuns } from './runs-interactive.js'
import { recoveryRuns } from './runs-recovery.js'
import { researchRuns } from './runs-research.js'
import { approve, ask, EGGS, HOW_LONG, HOW_MANY, refusal, setupIn, shell, WEEKS } from './setup.js'

const session = (name, ...depends_on) => ({
  name,
  objective: `Write ${name}`,
  depends_on,
  verify: `test -f ${name}`,
})
const PROPOSAL = JSON.stringify({
  phases: [{ name: 'Greet', sessions: [session('hello'), session('bye', 'hello'), session('wave', 'bye')] }],
})

/** By then the other task has ended, and is in the ledger. */
const RECORDED_MS = 4000

/** It finds out about eggs, and then its key is refused. */
const failingMidway = () =>
  researcher({
    'You research questions': (text, turn) =>
      text.includes(`1. ${HOW_MANY}`)
        ? REPLIES['You research questions'](text, turn)
        : sleep(RECORDED_MS).then(() => refusal(401)),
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
        return hive(undefined, { llm: failingMidway() }).research(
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
    ...checkedRuns(setup),
    ...interactiveRuns(setup),
    ...recoveryRuns(setup),
    ...researchRuns(setup, origin),
  }
}
