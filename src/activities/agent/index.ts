/** Everything exported here is registered as an activity, under its exported name. */
export { callModel } from './call-model.js'
export { showCall, callTool } from './call-tool.js'
export { adoptAgent } from './checkpoint.js'
export { keepDraftPlan, compact } from './compact.js'
export { keepHosts } from './keep-hosts.js'
export { openAgent, openSubAgent } from './open-agent.js'
export { stopProcesses } from './processes.js'
export { readPlan, clearPlan, capturePlan, captureApprovedPlan } from './plans.js'
