/** Every agent's spec is made here, in plain runs and projects alike. */
import { readInstructions } from '../../adapters/workspace/agents-md.js'
import { builtInTools } from '../../adapters/tools/index.js'
import { approvalPatternProblem } from '../../domain/agent/approval.js'
import { workspaceInstructions } from '../../domain/agent/prompts.js'
import { mainAgentSpec, type AgentOptions, type AgentSpec } from '../../domain/agent/spec.js'
import { StepError } from '../../domain/errors.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { paragraphs } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { customTools } from './custom-tools.js'

const MAX_INSTRUCTIONS_CHARS = 32_000

/** Checked on the worker, since only it knows the MCP servers' tools, and a bare Temporal client checks nothing. */
async function requireKnownApprovals(step: Step): Promise<void> {
  const { approveTools = [] } = step.settings
  if (approveTools.length === 0) return
  const custom = [...(await customTools(step)), ...step.toolbox.agents.flatMap(({ tools }) => tools)]
  const problem = approvalPatternProblem(
    approveTools,
    builtInTools,
    custom.map(({ definition }) => definition.name),
  )
  if (problem) throw new StepError('setup', problem, false, '--approve-tools NAMES')
}

export const withWorkerDefaults = (options: AgentOptions, { defaults }: Step): AgentOptions => ({
  ...options,
  systemPrompt: options.systemPrompt ?? defaults?.systemPrompt,
  disableAskUser: options.disableAskUser ?? defaults?.disableAskUser,
})

export async function buildMainSpec(options: AgentOptions, step: Step, plan?: string): Promise<AgentSpec> {
  return mainAgentSpec(
    withWorkerDefaults(options, step),
    { builtIns: builtInTools, tools: await customTools(step), agents: step.toolbox.agents },
    plan,
  )
}

/** Stores a spec once. Its prompt gets the AGENTS.md of `home`, which defaults to the agent's workspace. */
export async function storeSpec(
  { path, home }: { path: string; home?: WorkspaceRef },
  step: Step,
  build: () => AgentSpec | Promise<AgentSpec>,
): Promise<void> {
  await step.data.spec(path).once(async () => {
    const spec = await build()
    await requireKnownApprovals(step)
    const found = await readInstructions({ workspace: home ?? spec.workspace, env: step.env })
    // At about four characters a token, this limits the instructions to a quarter of the window.
    const room = Math.min(MAX_INSTRUCTIONS_CHARS, step.settings.maxContextTokens ?? Infinity)
    const instructions = found && workspaceInstructions(found.name, step.redact(found.text), room)
    return { ...spec, system: step.redact(paragraphs(spec.system, instructions)).toWellFormed() }
  })
}
