import { readMcpConfig } from '../../adapters/mcp/config.js'
import { storeImages } from '../../adapters/store/images.js'
import type { RunnableTool } from '../../adapters/tools/tool.js'
import { StepError } from '../../domain/errors.js'
import { DEFAULT_COMMAND_TIMEOUT } from '../../domain/run/settings.js'
import type { Step } from '../step/context.js'

export const missingOnWorker = (what: string): StepError =>
  new StepError(
    'setup',
    `This worker lacks the ${what}. Resume with the script, or the --agent module, that defines it.`,
  )

/** The tools that the user gave the main agent: the script's, then those of MCP servers. Parks the run if one is down. */
export async function customTools({
  toolbox,
  settings,
  env,
  signal,
  ceiling,
}: Step): Promise<RunnableTool[]> {
  const { mcpConfig, commandTimeout: seconds = DEFAULT_COMMAND_TIMEOUT } = settings
  if (mcpConfig === undefined) return toolbox.tools

  const servers = await (ceiling?.mcpServers() ?? readMcpConfig(mcpConfig, env))
  const { toolsOf } = await import('../../adapters/mcp/index.js')
  const served = await Promise.all(servers.map((server) => toolsOf(server, env, signal)))
  const taken = new Set(toolbox.tools.map(({ definition }) => definition.name))
  const tools = served
    .flat()
    .filter(({ definition }) => !taken.has(definition.name))
    .map(({ call, ...tool }): RunnableTool => ({
      ...tool,
      idempotent: tool.readOnly,
      async run(input, context) {
        const { loaded = [], ...result } = await call(input, { signal: context.signal, seconds })
        if (loaded.length === 0) return result
        return { ...result, images: await storeImages(context.store, context.uid, loaded) }
      },
    }))
  return [...toolbox.tools, ...tools]
}
