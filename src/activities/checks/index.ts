/** Everything exported here is registered as an activity, under its exported name. */
export { runChecks, snapshotBefore } from './agent-checks.js'
export { passingBefore } from './before.js'
