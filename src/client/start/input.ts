/** The input of `hive.start`, and the way from each kind of run to its own checks. */
import { z } from 'zod'
import { agentRunInputSchema, planAndExecuteInputSchema } from '../../domain/agent/input.js'
import type { JsonObject } from '../../domain/agent/output.js'
import type { Mode } from '../../domain/agent/spec.js'
import { parseInput } from '../../domain/errors.js'
import { projectInputSchema } from '../../domain/project/input.js'
import { researchInputSchema } from '../../domain/research/input.js'
import { RUN_KINDS } from '../../domain/run/input.js'
import type { ClientContext } from '../context.js'
import { workspaceSchema } from '../options.js'
import type { AgentJob, ProjectJob, ResearchJob } from './jobs.js'
import { prepareAgent, type Launch } from './launch.js'

export type StartInput<Output = JsonObject> =
  | ({ kind: 'agentRun'; mode?: Mode } & AgentJob<Output>)
  | ({ kind: 'planAndExecute' } & AgentJob<Output>)
  | ({ kind: 'project' } & ProjectJob)
  | ({ kind: 'research' } & ResearchJob)

/** Fields whose forms only the library takes are checked when the run is prepared. */
const checkedLater = z.unknown().optional()

/** A workflow's input, less the fields that are Waggle's own. */
function startSchemaOf<Kind extends string>(kind: Kind, shape: z.ZodRawShape) {
  const { uid, notices, checkFile, attached, continues, turn, forks, ...documented } = shape
  const common = { kind: z.literal(kind), id: z.string().optional(), workspace: workspaceSchema.optional() }
  return z.strictObject({ ...documented, ...common })
}

const startSchema = z.discriminatedUnion(
  'kind',
  [
    startSchemaOf('agentRun', { ...agentRunInputSchema.shape, output: checkedLater }),
    startSchemaOf('planAndExecute', { ...planAndExecuteInputSchema.shape, output: checkedLater }),
    startSchemaOf('project', projectInputSchema.shape),
    startSchemaOf('research', {
      ...researchInputSchema.shape,
      out: z.string().optional(),
      brief: checkedLater,
      sources: checkedLater,
      search: checkedLater,
      includeDomains: checkedLater,
      excludeDomains: checkedLater,
    }),
  ],
  {
    // Zod also calls this for input that is no object, although its types name only `invalid_union`.
    error: ({ code }: { code: string }) =>
      code === 'invalid_union' ? `must be one of ${RUN_KINDS.join(', ')}` : undefined,
  },
)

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
