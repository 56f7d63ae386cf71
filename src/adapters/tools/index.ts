import { summarizeCall } from '../../domain/agent/dispatch.js'
import type { ToolCall } from '../../domain/agent/messages.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { askUserTool } from '../../domain/agent/tools/ask-user.js'
import { outputTool } from '../../domain/agent/tools/output.js'
import { subAgentTool } from '../../domain/agent/tools/sub-agent.js'
import { taskTools } from '../../domain/agent/tools/tasks.js'
import type { BuiltInTool } from '../../domain/agent/tools/tool.js'
import { researchTools } from '../research/tools/index.js'
import { editTool } from './edit.js'
import { withoutSpentHosts } from './once-hosts.js'
import { pageTool } from './page.js'
import { readTool } from './read.js'
import { notingSeenFiles } from './seen-by-command.js'
import { shellTool } from './shell.js'
import type { RunnableTool } from './tool.js'
import { writeTool } from './write.js'

/** Every built-in tool, in the order in which a model is shown them. Add a new tool here. */
export const builtInTools: (BuiltInTool | (BuiltInTool & RunnableTool))[] = [
  withoutSpentHosts(notingSeenFiles(shellTool)),
  askUserTool,
  subAgentTool,
  readTool,
  writeTool,
  editTool,
  withoutSpentHosts(pageTool),
  ...taskTools,
  outputTool,
]

/** The tools that Waggle gives this agent. Any other that it has is the user's. */
export const builtInsOf = ({ isResearchTask }: AgentSpec) => (isResearchTask ? researchTools : builtInTools)

/** A call of any tool, on one line. */
export const summarize = (call: ToolCall): string =>
  summarizeCall(
    call,
    [...builtInTools, ...researchTools].find(({ name }) => name === call.name),
  )
