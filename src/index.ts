export { Workspace } from './adapters/workspace/workspace.js'
export type {
  ContinueOptions,
  PlanAndExecuteOptions,
  PlanProjectOptions,
  ProjectOptions,
  RecoverProjectOptions,
  ResearchOptions,
  ResumeOptions,
  RunOptions,
  RunProjectOptions,
} from './client/call-options.js'
export type { SendOptions } from './client/conversation/options.js'
export { Hive } from './client/hive.js'
export { readProject } from './client/project/read.js'
export type { RunDiff } from './client/rewind/history.js'
export type { RewindOptions, RewindResult, UndoRewindOptions } from './client/rewind/options.js'
export type { RunHandle } from './client/run-handle.js'
export type { RunSummary } from './client/runs/list.js'
export type { RunResult } from './client/runs/result.js'
export type { StartInput } from './client/start/input.js'
export { PLAN_FS_PATH, PLAN_PATH } from './domain/agent/plan-file.js'
export { WaggleError, type ErrorCode, type StopReason } from './domain/errors.js'
export type { ProjectPlan } from './domain/project/plan/index.js'
export type { ProjectProgress } from './domain/project/progress.js'
export type { Audit } from './domain/research/claims/audit.js'
export type { ResearchProgress } from './domain/research/progress.js'
export type { RunEvent } from './domain/run/events.js'
export type { PendingQuestion } from './domain/run/questions.js'
export type { HiveConfig, SubAgent, Tool, ToolContext, ToolResult } from './worker/config.js'
