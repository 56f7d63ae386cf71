/** What each kind of run is started with. These follow the workflows' inputs, and take friendlier forms. */
import type { JsonObject } from '../../domain/agent/output.js'
import type { ProjectInput } from '../../domain/project/input.js'
import type { SourceConfig } from '../../domain/research/sources.js'
import type { Settings } from '../../domain/run/settings.js'
import type { WorkspaceArgument } from '../options.js'
import type { OutputSchema } from './output.js'

export interface RunFields extends Settings {
  /** The run's id, which is its workflow id. */
  id?: string
  /** On a shared queue, the host for tools and files. */
  host?: string
}

interface PromptFields {
  systemPrompt?: string
  disableAskUser?: boolean
}

export interface AgentJob<Output = JsonObject> extends RunFields, PromptFields {
  task: string
  /** With none, the run gets a scratch folder. */
  workspace?: WorkspaceArgument
  /** Shell commands that must pass when the agent has finished. A failure goes back to it, at most twice. */
  check?: string | string[]
  /** Paths of PNG, JPEG, GIF or WebP files that come with the task, from the current folder. */
  images?: string[]
  /** Works in a copy, and lands the change once it is checked, so that you and other runs can go on in the folder. */
  isolated?: boolean
  /** The agent must end with an object of this shape, which the result has as `output`. */
  output?: OutputSchema<Output>
}

export interface ProjectJob
  extends
    RunFields,
    PromptFields,
    Pick<ProjectInput, 'action' | 'goal' | 'from' | 'session' | 'parallel' | 'commit'> {
  /** The current folder, unless given. */
  workspace?: WorkspaceArgument
}

export interface SourceOptions extends Partial<
  Pick<SourceConfig, 'search' | 'includeDomains' | 'excludeDomains'>
> {
  /** Files, folders, URLs, `api:URL`, SQLite files and `postgres://` URLs. Or the workflow's `sources` object. */
  sources?: string[] | Partial<SourceConfig>
}

/** With neither `question` nor `brief`, the run goes on with the research that `out` holds. */
export interface ResearchJob extends RunFields, SourceOptions {
  question?: string
  /** A brief as an object, or the path of its JSON file. */
  brief?: string | object
  /** executive, standard, comprehensive or deep_dive. */
  depth?: string
  /** Stops once the plan is written. */
  planOnly?: boolean
  /** The folder for the state and the report. With none, a new one under `research/` in the workspace. */
  out?: string
  /** The current folder, unless given. */
  workspace?: WorkspaceArgument
}
