export { agentRun } from './agent-run.js'
export { planAndExecute } from './plan-and-execute.js'
export { research } from './research.js'
export { researchTask } from './research/task/index.js'
export { project } from './project.js'

// The SDK captures a stack trace for every promise in a workflow. At ten frames, that costs a tenth of a turn.
Error.stackTraceLimit = 3
