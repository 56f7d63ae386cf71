/** The input of `hive.start`, and the way from each kind of run to its own checks. */
import type { JsonObject } from '../../domain/agent/output.js'
import type { Mode } from '../../domain/agent/spec.js'
import { parseInput } from '../../domain/errors.js'
import { startSchema } from '../../domain/run/start.js'
import type { ClientContext } from '../context.js'
import type { AgentJob, ProjectJob, ResearchJob } from './jobs.js'
import { prepareAgent, type Launch } from './launch.js'

export type StartInput<Output = JsonObject> =
  | ({ kind: 'agentRun'; mode?: Mode } & AgentJob<Output>)
  | ({ kind: 'planAndExecute' } & AgentJob<Output>)
  | ({ kind: 'project' } & ProjectJob)
  | ({ kind: 'research' } & ResearchJob)

export const requireStartInput = (input: unknown): void => void parseInput(startSchema, input, 'run')

/** Checks all that can be checked before a run starts. `resumes` names an open run that already does this job. */
export async function prepare(
  context: ClientContext,
  input: StartInput<unknown>,
): Promise<Launch | { resumes: string }> {
  switch (input.kind) {
    case 'project':
      return (await import('../project/index.js')).prepareProject(context, input)
    case 'research':
      return (await import('../research/index.js')).prepareResearch(context, input)
    default:
      return prepareAgent(context, input.kind, input)
  }
}
