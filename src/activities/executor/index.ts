/** Everything exported here is registered as an activity, under its exported name. */
export { executorCall } from './call.js'
export { stopExecutor } from './live.js'
export { executorStep } from './step.js'
