/** Everything exported here is registered as an activity, under its exported name. */
export { openPlanner, takePlanProposal, writePlanDraft } from './planning/drafts.js'
export { presentProjectPlan, approveProjectPlan, rejectProjectPlan } from './planning/review.js'
export { dropRecovery, openRecovery, proposeRecovery, applyRecovery } from './recovery.js'
export { blockSession } from './sessions/end.js'
export { checkSession, catchUpSession, landSession, removeSessionFolder } from './sessions/merge.js'
export { openSession } from './sessions/open.js'
export { openProject, trustChecks, startSessions, markSessions, closeProject } from './sessions/schedule.js'
