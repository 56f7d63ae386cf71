import { z } from 'zod'
import { notOffered, workflowTool } from './tool.js'

/** The prompt and the report of each sub-agent are stored in the workflow's history. */
const MAX_SUB_AGENTS = 16

const description =
  'Hand a task to a sub-agent and get its report, which the user does not see. Use it for a wide search or a separate piece of work, ' +
  'and do small things yourself. Sub-agents that you call in one reply work in parallel.'

export const subAgentTool = workflowTool({
  name: '__sub_agent__',
  description,
  parameters: z.object({
    agent: z.string().describe('The name of the sub-agent'),
    prompt: z.string().min(1).max(40_000).describe('Its whole task: it sees nothing of this conversation'),
  }),
  isOfferedTo: ({ subAgents = [] }) => subAgents.length > 0,
  definitionFor: ({ subAgents = [] }) => ({
    description: description + subAgents.map((agent) => `\n- ${agent.name}: ${agent.description}`).join(''),
  }),
  summarize: ({ agent, prompt }) => `${String(agent)}: ${String(prompt)}`,
  handle: ({ agent, prompt }, spec) =>
    spec.subAgents.includes(agent)
      ? { kind: 'delegate', agent, prompt }
      : notOffered(spec, `sub-agent ${agent}`, spec.subAgents),
  perReply: { max: MAX_SUB_AGENTS, refusal: `Not run: a reply may start ${MAX_SUB_AGENTS} sub-agents.` },
})
