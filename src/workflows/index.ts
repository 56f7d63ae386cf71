export { agentRun } from './agent-run.js'
export { planAndExecute } from './plan-and-execute.js'
export { research } from './research.js'
export { researchTask } from './research/task/index.js'
export { project } from './project.js'

// The SDK takes a stack trace of every promise that a workflow makes. At ten frames that is a tenth of a turn.
Error.stackTraceLimit = 3
