/** Everything exported here is registered as an activity, under its exported name. */
export {
  proposeBrief,
  proposeRevision,
  setBrief,
  reviseBrief,
  readScope,
  approveScope,
  readRequest,
  proposeContinuation,
  beginContinuation,
} from './brief.js'
export { readSources } from './corpus/read.js'
export { proposeQuery, choosePassages, readPassages, quotePassages, closeTask } from './extract.js'
export { searchWeb, fetchPage, fetchApi, describeDatabase, queryDatabase } from './gather.js'
export { openResearch, recordSources, leaveContext } from './open.js'
export { outlineReport, writeSection, writeSummary, translateLabels, publishReport } from './report/index.js'
export { aggregateSoFar } from './report/interim.js'
export {
  proposePlan,
  planTasks,
  assignTasks,
  recordTasks,
  measureRound,
  aggregate,
  closePass,
} from './rounds.js'
export { checkBudget } from '../shared/budget.js'
