// Every field of a Hive's config, of a tool and of a sub-agent.
import type { LanguageModelV2, LanguageModelV3 } from '@ai-sdk/provider'
import { pino } from 'pino'
import {
  Hive,
  Workspace,
  type HiveConfig,
  type SubAgent,
  type Tool,
  type ToolContext,
  type ToolResult,
} from 'waggle-engine'
import { z } from 'zod'
import { is } from './checks.js'

declare const v2: LanguageModelV2
declare const v3: LanguageModelV3
declare const withoutStreaming: Omit<LanguageModelV3, 'doStream' | 'supportedUrls'>

const parameters = z.object({ path: z.string() })

const countLines: Tool = {
  name: 'count_lines',
  description: 'Counts the lines of a text file',
  parameters,
  readOnly: true,
  idempotent: true,
  needsApproval: false,
  execute: ({ path }: z.infer<typeof parameters>, { workspace }) => ({
    success: true,
    data: workspace.read<string>(path)?.split('\n').length,
  }),
}

const deploy: Tool = {
  name: 'deploy',
  description: 'Deploys a service',
  parameters: { type: 'object', properties: { service: { type: 'string' } } },
  async execute(params: Record<string, unknown>, context: ToolContext): Promise<ToolResult> {
    is<Workspace>()(context.workspace)
    is<AbortSignal>()(context.signal)
    is<string>()(context.idempotencyKey)
    return params.service ? { success: true } : { success: false, error: 'Name a service.' }
  },
}

// A user's own test of a tool.
const context: ToolContext = {
  workspace: new Workspace(),
  signal: AbortSignal.abort(),
  idempotencyKey: 'key',
}
const outcome = await deploy.execute({ service: 'api' }, context)
is<boolean>()(outcome.success)
is<unknown>()(outcome.data)
is<string | undefined>()(outcome.error)

const reviewer: SubAgent = { name: 'reviewer', description: 'Reviews', systemPrompt: 'Review the change.' }
const tester: SubAgent = { ...reviewer, tools: [countLines], llm: 'openai:gpt-5', maxIterations: 10 }

const config: HiveConfig = {
  systemPrompt: 'Be brief.',
  tools: [countLines, deploy],
  agents: [reviewer, tester, { ...reviewer, llm: v3 }],
  llm: 'openai:gpt-5',
  planLlm: 'openai:gpt-5',
  subAgentLlm: 'openai:gpt-5',
  maxIterations: 20,
  maxContextTokens: 100_000,
  disableAskUser: true,
  agentName: 'builder',
  notify: 'notify-send Waggle',
  taskQueue: 'team',
  host: 'build-1',
  logger: pino(),
  env: process.env,
  sandbox: 'on',
  allowNetwork: true,
  commandTimeout: 60,
  historyLimit: 500,
  hostTimeout: 30,
  maxCost: 2.5,
  maxTokens: 1_000_000,
  approveTools: ['shell'],
  mcpConfig: 'mcp.json',
}

const log = (details: object, message: string) => console.log(message, details)

new Hive()
new Hive(config)
new Hive({ sandbox: 'off', env: { WAGGLE_HOME: 'home', WAGGLE_MODEL: undefined } })
new Hive({ logger: { debug: log, info: log, warn: log, error: log } })
for (const llm of [v2, v3, withoutStreaming]) new Hive({ llm, planLlm: llm, subAgentLlm: llm })

export interface TeamConfig extends HiveConfig {
  team: string
}

export class TeamHive extends Hive {
  constructor(config: TeamConfig) {
    super({ ...config, agentName: config.team })
  }
}
