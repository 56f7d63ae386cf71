import { callModel } from './agent/call-model.js'
import { callTool, showCall } from './agent/call-tool.js'
import { checkpointActivities } from './agent/checkpoint.js'
import { compactActivities } from './agent/compact.js'
import { openAgent, openSubAgent } from './agent/open-agent.js'
import { captureApprovedPlan, capturePlan, clearPlan, readPlan } from './agent/plans.js'
import { hostActivities } from './run/hosts.js'
import { openRun } from './run/open.js'
import { planningActivities } from './project/planning/index.js'
import { recoveringActivities } from './project/recovery.js'
import { runningActivities } from './project/sessions/index.js'
import { corpusActivities } from './research/corpus/read.js'
import { extractActivities } from './research/extract.js'
import { flowActivities } from './research/index.js'
import { gatherActivities } from './research/gather.js'
import { reportActivities } from './research/report/index.js'

/** Each takes its input and a `Step`. Their names are in recorded histories, so they never change. */
export const activities = {
  openRun,
  openAgent,
  openSubAgent,
  callModel,
  callTool,
  showCall,
  readPlan,
  clearPlan,
  capturePlan,
  captureApprovedPlan,
  ...hostActivities,
  ...checkpointActivities,
  ...compactActivities,
  ...planningActivities,
  ...recoveringActivities,
  ...runningActivities,
  ...corpusActivities,
  ...extractActivities,
  ...flowActivities,
  ...gatherActivities,
  ...reportActivities,
}

type Implemented = typeof activities

/** The activities as a workflow calls them. */
export type Activities = {
  [Name in keyof Implemented]: (input: Parameters<Implemented[Name]>[0]) => ReturnType<Implemented[Name]>
}
