/** The options of the methods that start a run and wait for it, and the keys that each takes. */
import type { JsonObject } from '../domain/agent/output.js'
import type { Mode } from '../domain/agent/spec.js'
import type { Settings } from '../domain/run/settings.js'
import { FOLLOWER_KEYS, type Follower } from './follow/follower.js'
import { SETTING_KEYS } from './options.js'
import type { AgentJob, ProjectJob, ResearchJob } from './start/jobs.js'

/** `workspace` is where the run's folder is now, if it has been renamed. */
export type ResumeOptions = Follower & Settings & InWorkspace

/** `{ root }` can name a folder that only a cluster's host has. */
interface InWorkspace {
  workspace?: { root: string }
}

type Options<Job, Taken extends keyof Job> = Omit<Job, Taken | 'workspace'> & InWorkspace & Follower

export type PlanAndExecuteOptions<Output = JsonObject> = Options<AgentJob<Output>, 'task'>

export interface RunOptions<Output = JsonObject> extends Omit<PlanAndExecuteOptions<Output>, 'onPlan'> {
  mode?: Mode
  /**
   * Runs with the same id are one conversation. A run's id goes on with that run's conversation.
   * If the last run waits on a question, the task is its answer.
   */
  conversationId?: string
}

export type ProjectOptions = Options<
  ProjectJob,
  'action' | 'goal' | 'from' | 'session' | 'parallel' | 'commit'
>

export type PlanProjectOptions = ProjectOptions & Pick<ProjectJob, 'from'>

export interface RunProjectOptions extends ProjectOptions, Pick<ProjectJob, 'parallel' | 'commit'> {
  /** Runs only one session that is ready, a partial one first. */
  next?: boolean
}

export interface RecoverProjectOptions extends ProjectOptions, Pick<ProjectJob, 'parallel' | 'commit'> {
  /** The first blocked one, unless given. */
  session?: string
}

export type ResearchOptions = Options<ResearchJob, 'question' | 'brief' | 'sources'> & { sources?: string[] }

export interface ContinueOptions extends Omit<ResearchOptions, 'out' | 'workspace'> {
  /** A brief whose flags say which items to research again. */
  brief?: ResearchJob['brief']
}

const resume = [...FOLLOWER_KEYS, ...SETTING_KEYS]
const start = [...resume, 'id', 'host']
const prompted = [...start, 'workspace', 'systemPrompt', 'disableAskUser']
const research = [...start, 'sources', 'search', 'includeDomains', 'excludeDomains', 'depth', 'planOnly']

export const OPTION_KEYS = {
  run: [...prompted, 'output', 'check', 'isolated', 'images', 'mode', 'conversationId'],
  planAndExecute: [...prompted, 'output', 'check', 'isolated', 'images'],
  planProject: [...prompted, 'from'],
  runProject: [...prompted, 'parallel', 'commit', 'next'],
  recoverProject: [...prompted, 'parallel', 'commit', 'session'],
  abandonProject: ['workspace'],
  archivePhase: ['workspace'],
  research: [...research, 'out', 'workspace'],
  continueResearch: [...research, 'brief'],
  resume: [...resume, 'workspace'],
  answer: ['questionId'],
  undoRewind: ['onClash'],
}
