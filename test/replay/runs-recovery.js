// Recorded projects that go wrong: a plan in prose, a rejected one, a conflict, a broken check, and a blocked session.
import { answering, approve, reviseOnce, shell } from './setup.js'

const reject = () => ({ decision: 'reject' })

const HELLO = { name: 'hello', objective: 'Write hello', depends_on: [], verify: 'test -f hello' }
const PROPOSAL = JSON.stringify({ phases: [{ name: 'Greet', sessions: [HELLO] }] })

const UNDO = { name: 'undo', objective: 'Write undo', depends_on: ['hello'], verify: 'test -f undo' }

/** The answers to the questions by which a plan is built in steps. */
const STEPS = [
  { sessions: [{ name: 'hello', objective: 'Write hello' }] },
  { type: 'feature', files: ['hello'], criteria: ['It is there'], check: 'command' },
  { command: 'test -f hello' },
].map((answer) => JSON.stringify(answer))

const diagnosis = (change) => JSON.stringify({ diagnosis: 'The file is missing.', ...change })
const RETRY = diagnosis({ action: 'retry' })
const AMEND = diagnosis({ action: 'amend', amendments: [{ section: 'Objective', text: 'Touch hello.' }] })

export function recoveryRuns({ hive, at }) {
  const plan = (id, name, onPlan) => hive([PROPOSAL]).planProject('Greet', { ...at(id, name), onPlan })

  /** The session never writes its file, so its check fails after each repair. */
  async function block(id, name) {
    await plan(`${id}-plan`, name, approve)
    return hive([shell('touch draft'), 'Done.', 'Done.', 'Done.']).runProject(at(id, name))
  }

  return {
    'project-rejected': ['interrupted', (id) => plan(id, id, reject)],
    'project-in-steps': [
      'complete',
      (id) => hive(['I would start small.', ...STEPS]).planProject('Greet', { ...at(id), onPlan: approve }),
    ],
    'project-repaired': [
      'complete',
      // The second session breaks the first one's check, which only the final checks show.
      async (id) => {
        const proposal = JSON.stringify({ phases: [{ name: 'Greet', sessions: [HELLO, UNDO] }] })
        await hive([proposal]).planProject('Greet', { ...at(`${id}-plan`, id), onPlan: approve })
        const commands = ['touch hello', 'mv hello undo', 'touch hello']
        return hive(commands.flatMap((command) => [shell(command), 'Done.'])).runProject(at(id))
      },
    ],
    'project-conflict': [
      'complete',
      async (id) => {
        await plan(`${id}-plan`, id, approve)
        const place = at(id)
        const replies = [shell('echo Salut > hello'), 'Done.', shell('echo Hola Salut > hello'), 'Resolved.']
        const llm = answering(() => {
          // The user writes the same file while the session works.
          if (replies.length === 4) place.workspace.write('hello', 'Hola\n')
          return replies.shift()
        })
        return hive(undefined, { llm }).runProject(place)
      },
    ],
    // These three share a workspace, which is left with its session blocked.
    'project-blocked': ['failed', (id) => block(id, id)],
    'recovery-rejected': [
      'interrupted',
      (id) => hive([RETRY]).recoverProject({ ...at(id, 'project-blocked'), onPlan: reject }),
    ],
    'recovery-waiting': ['needs_input', (id) => hive([RETRY]).recoverProject(at(id, 'project-blocked'))],
    'recovery-finished': [
      'complete',
      async (id) => {
        await block(`${id}-blocked`, id)
        const agent = hive([RETRY, 'No JSON, so it is asked again.', AMEND, shell('touch hello'), 'Done.'])
        return agent.recoverProject({ ...at(id), onPlan: reviseOnce('Amend the brief') })
      },
    ],
  }
}
