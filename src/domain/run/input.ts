import { z } from 'zod'
import { hostNameSchema } from './hosts.js'
import { settingsSchema, type Settings } from './settings.js'

export const RUN_KINDS = ['agentRun', 'planAndExecute', 'research', 'project'] as const
export type RunKind = (typeof RUN_KINDS)[number]

/** Tasks, plans and answers travel in history, where Temporal limits a payload to 2 MB. */
export const MAX_TEXT_CHARS = 100_000

export const personText = z
  .string()
  .max(MAX_TEXT_CHARS, `is over ${MAX_TEXT_CHARS} characters; put the detail in a file and name that file`)
  .refine((text) => text.trim() !== '', 'is empty; say it in a few words')

export const MAX_START_NOTICES = 10

/** What every top-level workflow takes. */
export const runInputSchema = settingsSchema.extend({
  /** An absolute path on the host that serves the run. With none, the run gets a scratch folder. */
  workspace: z.string().min(1).optional(),
  /** On a shared queue, the host for tools and files. With none, the host that has the workspace. */
  host: hostNameSchema.optional(),
  /** Keys the run's stored steps. Unlike a workflow id, it is never reused. */
  uid: z.uuid().optional(),
  /** What the client has to tell about the start, such as a setting that it ignored. */
  notices: z.array(z.string().max(1000)).max(MAX_START_NOTICES).optional(),
})
export type RunInput = z.infer<typeof runInputSchema>

const copySchema = z.object({
  /** The workspace that it is a copy of. */
  of: z.string(),
  /** Whether it was made to appear at that workspace's path. */
  mounted: z.boolean(),
  gitDir: z.string(),
  /** The object folders that its git borrows from. */
  objects: z.array(z.string()),
})

/** `copy` is set if `root` is a working copy. */
export const workspaceRefSchema = z.object({
  root: z.string(),
  scratch: z.boolean(),
  copy: copySchema.optional(),
  /** Set if `root` is a linked git worktree: its git folder, as it was at the run's start. */
  gitDir: z.string().optional(),
})
export type WorkspaceRef = z.infer<typeof workspaceRefSchema>

/** Passed to every activity. History records it twice a turn, so keep it small. */
export interface StepContext {
  uid: string
  settings: Settings
  /** On a shared queue, the store that the run's steps are in. */
  storeId?: string
  /** Where the workspace is now, if it was renamed during the run. */
  movedTo?: string
  /** Set if the run woke by itself to try this step again. */
  isWoken?: boolean
}

/** The run-wide state that the root workflow passes down to its children. */
export interface RunLink {
  uid: string
  rootId: string
  /** Set on a shared queue. */
  host?: string
  storeId?: string
  movedTo?: string
  settings: Settings
  /** Hosts that the user has denied, and is not asked about again. */
  deniedHosts?: string[]
  /** Counts `resume` signals, so that a parking report from before the last one can be ignored. */
  resumes: number
  /** The value of `resumes` at the last `pause` signal. The run is paused while the two are equal. */
  pausedAt?: number
}

/** The part of a link that `pause` and `resume` change. */
export type RunControl = Pick<RunLink, 'settings' | 'resumes' | 'pausedAt'>

export const isPaused = ({ resumes, pausedAt }: RunControl): boolean => pausedAt === resumes

export const isLater = (control: RunControl, than: RunControl): boolean =>
  control.resumes === than.resumes ? isPaused(control) && !isPaused(than) : control.resumes > than.resumes
