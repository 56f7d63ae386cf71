import { jsonObjectSchema, OUTPUT_TOOL } from '../output.js'
import { workflowTool } from './tool.js'

/** Any object passes `parameters`. The `callModel` activity checks it against the run's own schema. */
export const outputTool = workflowTool({
  name: OUTPUT_TOOL,
  description: 'Give your final result. This ends your work, so call it last.',
  parameters: jsonObjectSchema,
  isOfferedTo: ({ output }) => output !== undefined,
  definitionFor: ({ output: { $schema, ...schema } = {} }) => ({
    parameters: { type: 'object', properties: {}, ...schema },
  }),
  summarize: () => 'give the output',
  handle: (output) => ({ kind: 'output', output }),
  perReply: { max: 1, refusal: `Not accepted: call ${OUTPUT_TOOL} only once.` },
})
