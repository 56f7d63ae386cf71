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
export { readSources } from './read-sources.js'
export { quotePassages, closeTask } from './quote.js'
export { openTask, queueTaskClaims, reviewTask, finishTask } from './task.js'
export { proposeFindings } from './findings-as-json.js'
export { judgeClaims } from './judge.js'
export { queueLedgerClaims } from './judge-ledger.js'
export { proposeQuery, choosePassages, readPassages } from './released/extract.js'
export { searchWeb, fetchPage, fetchApi, describeDatabase, queryDatabase } from './gather.js'
export { openResearch, recordSources, leaveContext } from './open.js'
export { outlineReport, writeSection, writeSummary, settleDraft, translateLabels } from './report/write.js'
export { publishReport } from './report/publish.js'
export { aggregateSoFar } from './report/interim.js'
export {
  proposePlan,
  planTasks,
  assignTasks,
  recordTasks,
  measureRound,
  reopenRound,
  aggregate,
  closePass,
} from './rounds.js'
export { checkBudget } from '../shared/budget.js'
