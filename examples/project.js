// node examples/project.js FOLDER "GOAL"
// Plans a goal as sessions, asks for your approval, and runs them in parallel. Needs a model: see docs/guide/models.md.
import { createInterface } from 'node:readline'
import { Hive, readProject, Workspace } from 'waggle-engine'

const [root, goal] = process.argv.slice(2)
if (!goal) throw new Error('Usage: node examples/project.js FOLDER "GOAL"')

const hive = new Hive()
const workspace = new Workspace({ root })

const terminal = createInterface({ input: process.stdin })
const typed = terminal[Symbol.asyncIterator]()

/** Undefined once the input has ended, which leaves the run waiting. */
async function ask(prompt) {
  console.log(prompt)
  return (await typed.next()).value
}

const shown = new Map()
const options = {
  workspace,
  onQuestion: ({ agent, questions }) => ask(`${agent}: ${questions.map((each) => each.question).join(' ')}`),
  async onPlan({ text }) {
    const reply = await ask(`${text}\n\nType y to approve, n to reject, or what to change:`)
    if (!reply) return undefined
    return (
      { y: { decision: 'approve' }, n: { decision: 'reject' } }[reply] ?? { decision: 'revise', notes: reply }
    )
  },
  onEvent(event) {
    for (const { key, status } of event.type === 'project' ? event.project.sessions : []) {
      if (shown.get(key) !== status) console.log(`${key}: ${status}`)
      shown.set(key, status)
    }
  },
}

let result = await hive.planProject(goal, options)
if (result.status === 'complete') {
  console.log(`Order: ${(await readProject(workspace)).order.join(', ')}`)
  result = await hive.runProject({ ...options, parallel: 3 })
}
terminal.close()

console.log(
  `${result.status}: ${result.response || result.error || result.interrupted?.message || result.next}`,
)
process.exitCode = result.status === 'complete' ? 0 : 1
