import {
  approveScope,
  beginContinuation,
  proposeBrief,
  proposeContinuation,
  proposeRevision,
  readRequest,
  readScope,
  reviseBrief,
  setBrief,
} from './brief.js'
import { leaveContext, openResearch, recordSources } from './open.js'
import {
  aggregate,
  assignTasks,
  closePass,
  measureRound,
  planTasks,
  proposePlan,
  recordTasks,
} from './rounds.js'

export const flowActivities = {
  openResearch,
  recordSources,
  leaveContext,
  proposeBrief,
  proposeRevision,
  setBrief,
  reviseBrief,
  readScope,
  approveScope,
  readRequest,
  proposeContinuation,
  beginContinuation,
  proposePlan,
  planTasks,
  assignTasks,
  recordTasks,
  measureRound,
  aggregate,
  closePass,
}
