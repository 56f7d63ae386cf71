/**
 * All that a front end may use of the client. Importing it loads no package, so that `--help` stays quick
 * and the commands that only read files never load Temporal.
 */
import type { HiveConfig } from '../worker/config.js'
import type { Hive } from './hive.js'

export type { EffectiveSettings } from '../adapters/config/index.js'
export { isDiskFull } from '../adapters/fs/disk-space.js'
export { waggleHome } from '../adapters/fs/paths.js'
export { redactor } from '../adapters/secrets.js'
export type { ProcessInfo } from '../adapters/shell/background/index.js'
export type { HiveConfig } from '../worker/config.js'
export { configOf } from './config-of.js'
export type { Change as FileChange } from '../adapters/checkpoints/index.js'
export type { Conversation } from './conversation/index.js'
export type { Follower } from './follow/follower.js'
export type { Hive } from './hive.js'
export type { ProjectOverview } from './project/overview.js'
export type { SessionRow } from './project/rows.js'
export type { SessionDetail, SessionDiff } from './project/session.js'
export type { ProjectStatus } from './project/status.js'
export type { Pruned } from './prune/index.js'
export type { ResearchOverview } from './research/overview.js'
export type { ClashChoice, Rewound } from './rewind/files.js'
export type { RunDiff } from './rewind/history.js'
export type { RewindPreview } from './rewind/preview.js'
export type { RunHandle } from './run-handle.js'
export type { Lineage } from './runs/lineage.js'
export type { RunList, RunSummary } from './runs/list.js'
export type { PlanDraft } from './runs/plan-draft.js'
export type { RunResult } from './runs/result.js'
export type { StepRecord, ToolCallRecord } from './runs/steps.js'
export type { Review } from './runs/review.js'
export type { DetachedProcess } from './workers/detached.js'
export type { Service } from './service/index.js'
export type { StartInput } from './start/input.js'
export { NoSandbox } from './start/no-sandbox.js'
export type { WholeCall } from './transcript/call.js'
export type { TranscriptPage } from './transcript/index.js'
export type { TranscriptCall, TranscriptMessage, TranscriptStep } from './transcript/steps.js'

/** A function whose module is loaded by its first call. */
const lazy =
  <Args extends unknown[], Result>(load: () => Promise<(...args: Args) => Promise<Result>>) =>
  async (...args: Args): Promise<Result> =>
    (await load())(...args)

/** `print` takes the lines that a person should read. */
export const openHive = async (config: HiveConfig, print: (line: string) => void): Promise<Hive> =>
  new (await import('./hive.js')).Hive(config, print)

export const lastConversation = lazy(async () => (await import('./conversation/last.js')).lastConversation)
export const readProject = lazy(async () => (await import('./project/read.js')).readProject)
export const requirePlan = lazy(async () => (await import('./project/read.js')).requirePlan)
export const projectStatus = lazy(async () => (await import('./project/status.js')).projectStatus)
export const briefWarnings = lazy(async () => (await import('./project/validate.js')).briefWarnings)
export const planDraftOf = lazy(async () => (await import('./runs/plan-draft.js')).planDraftOf)
export const preloadEngine = lazy(async () => (await import('./preload.js')).preloadEngine)
export const readAttachments = lazy(
  async () => (await import('../adapters/fs/image-file.js')).readAttachments,
)
export const readOutputSchema = lazy(async () => (await import('./start/output.js')).readOutputSchema)
export const registerDetached = lazy(async () => (await import('./workers/detached.js')).registerDetached)
export const unattendedRuns = lazy(async () => (await import('./workers/unattended.js')).unattendedRuns)
export const serveToken = lazy(async () => (await import('./service/token.js')).serveToken)
export const checkSetup = lazy(async () => (await import('./system/doctor.js')).checkSetup)
export const findServer = lazy(async () => (await import('./system/server.js')).findServer)
export const stopServer = lazy(async () => (await import('./system/server.js')).stopServer)
export const pruneRuns = lazy(async () => (await import('./system/prune.js')).pruneRuns)
