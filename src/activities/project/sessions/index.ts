import { blockSession } from './end.js'
import { catchUpSession, checkSession, landSession, removeSessionFolder } from './merge.js'
import { openSession } from './open.js'
import { closeProject, markSessions, openProject, startSessions, trustChecks } from './schedule.js'

export const runningActivities = {
  openProject,
  trustChecks,
  startSessions,
  markSessions,
  closeProject,
  openSession,
  checkSession,
  catchUpSession,
  landSession,
  blockSession,
  removeSessionFolder,
}
