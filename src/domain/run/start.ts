/** What `hive.start` and the HTTP API take to start a run of any kind. */
import { z } from 'zod'
import { agentRunInputSchema, planAndExecuteInputSchema } from '../agent/input.js'
import { projectInputSchema } from '../project/input.js'
import { researchInputSchema } from '../research/input.js'
import { RUN_KINDS } from './input.js'

export const workspaceSchema = z.union([z.string().min(1), z.object({ root: z.string().min(1) })], {
  error: 'must be a path or a Workspace',
})

/** Fields whose forms only the library takes are checked when the run is prepared. */
const checkedLater = z.unknown().optional()

/** A workflow's input, less the fields that are Waggle's own. */
function startSchemaOf<Kind extends string>(kind: Kind, shape: z.ZodRawShape) {
  const { uid, notices, checkFile, attached, continues, turn, forks, subfolder, ...documented } = shape
  const common = { kind: z.literal(kind), id: z.string().optional(), workspace: workspaceSchema.optional() }
  return z.strictObject({ ...documented, ...common })
}

export const startSchema = z.discriminatedUnion(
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
