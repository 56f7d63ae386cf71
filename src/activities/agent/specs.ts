/** Every agent's spec is made here, in plain runs and projects alike. */
import { readInstructions } from '../../adapters/workspace/agents-md.js'
import { surveyWorkspace } from '../../adapters/workspace/survey.js'
import { builtInTools } from '../../adapters/tools/index.js'
import { approvalPatternProblem } from '../../domain/agent/approval.js'
import { outsideExecutor } from '../../domain/agent/executor.js'
import { describeEnvironment } from '../../domain/agent/facts.js'
import { workspaceInstructions } from '../../domain/agent/prompts.js'
import {
  mainAgentSpec,
  outsideAgentSpec,
  type AgentOptions,
  type AgentSpec,
  type SpecDraft,
} from '../../domain/agent/spec.js'
import { StepError } from '../../domain/errors.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { paragraphs } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { customTools } from './custom-tools.js'
import { currentFacts } from './facts.js'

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

/** `briefsExecutor` is the executor that a session's brief names. */
export async function buildMainSpec(
  { briefsExecutor, ...options }: AgentOptions & { briefsExecutor?: string },
  step: Step,
  plan?: string,
): Promise<SpecDraft> {
  const name = options.mode === 'plan' ? undefined : outsideExecutor(step.settings, briefsExecutor)
  if (name !== undefined) {
    const executor = { name, isFromBrief: briefsExecutor !== undefined }
    return outsideAgentSpec(withWorkerDefaults(options, step), executor, plan)
  }
  return mainAgentSpec(
    withWorkerDefaults(options, step),
    { builtIns: builtInTools, tools: await customTools(step), agents: step.toolbox.agents },
    plan,
  )
}

interface NewSpec {
  path: string
  /** Where its AGENTS.md is. By default, the agent's workspace. */
  home?: WorkspaceRef
  /** The spec of the agent whose conversation this one continues. */
  earlier?: AgentSpec
}

async function startingFacts(spec: AgentSpec, { path, earlier }: NewSpec, step: Step) {
  const surveyed = await surveyWorkspace(spec.workspace, step)
  // A follow-up repeats the earlier text, so that the provider's cache holds. In another mode it cannot hold anyway.
  const stated =
    (earlier?.access === spec.access ? earlier.facts?.stated : undefined) ??
    (await currentFacts({ path, spec: { ...spec, facts: { stated: {}, surveyed } }, told: {} }, step))
  return { stated, surveyed }
}

/** Stores a spec once, with its environment and the workspace's AGENTS.md added to its prompt. */
export async function storeSpec(
  { path, home, earlier }: NewSpec,
  step: Step,
  build: () => SpecDraft | Promise<SpecDraft>,
): Promise<AgentSpec> {
  return step.data.spec(path).once(async () => {
    const { guidance, ...spec } = await build()
    await requireKnownApprovals(step)
    const [found, facts] = await Promise.all([
      readInstructions({ workspace: home ?? spec.workspace, env: step.env }),
      // The facts speak of Waggle's own tools, so an outside agent gets none.
      spec.executor ? undefined : startingFacts(spec, { path, earlier }, step),
    ])
    // At about four characters a token, this limits the instructions to a quarter of the window.
    const room = Math.min(MAX_INSTRUCTIONS_CHARS, step.settings.maxContextTokens ?? Infinity)
    const instructions = found && workspaceInstructions(found.name, step.redact(found.text), room)
    const environment = facts && describeEnvironment(facts.stated)
    const system = paragraphs(spec.system, environment, guidance, instructions)
    return { ...spec, system: step.redact(system).toWellFormed(), facts }
  })
}
