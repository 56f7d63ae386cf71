import { join } from 'node:path'
import { ApplicationFailure } from '@temporalio/activity'
import { faultPoint } from '../../adapters/fault-points.js'
import { writeAtomically } from '../../adapters/fs/atomic.js'
import { outputsFolder, requireWorkspace } from '../../adapters/workspace/folders.js'
import { builtInsOf } from '../../adapters/tools/index.js'
import type { RunnableTool, ToolContext } from '../../adapters/tools/tool.js'
import { approvalQuestions, exactArguments } from '../../domain/agent/approval.js'
import { prepareCalls } from '../../domain/agent/dispatch.js'
import { MAX_RESULT_CHARS } from '../../domain/agent/files/lines.js'
import { callsOf, type ToolCall } from '../../domain/agent/messages.js'
import { OUTCOME_UNKNOWN } from '../../domain/agent/prompts.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { TOOL_FAILED } from '../../domain/agent/tool-failure.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { messageOf } from '../../domain/errors.js'
import { hostsToActOn, type HostUse } from '../../domain/network/question.js'
import type { Question } from '../../domain/run/questions.js'
import { excerpt } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { checkpointed } from './checkpoint.js'
import { customTools, missingOnWorker } from './custom-tools.js'
import { noteInstructions } from './folder-instructions.js'

/** One call of a stored reply. */
interface CallRef {
  path: string
  head: string
  index: number
}

async function findCustomTool(name: string, spec: AgentSpec, step: Step): Promise<RunnableTool> {
  const subAgent = step.toolbox.agents.find((agent) => agent.name === spec.subAgent)
  const tools = subAgent?.tools ?? (await customTools(step))
  const tool = tools.find(({ definition }) => definition.name === name)
  if (!tool) throw missingOnWorker(`tool ${name}`)
  return tool
}

/** A tool that is not idempotent is never started twice for one call, whatever crashes. */
async function runAtMostOnce(
  tool: RunnableTool,
  { name, input, head, index }: ToolCall & CallRef,
  context: ToolContext,
  { data, signal }: Step,
): Promise<ToolResult> {
  signal.throwIfAborted()
  const idempotent = typeof tool.idempotent === 'function' ? tool.idempotent(context) : tool.idempotent
  if (!idempotent && !(await data.markStarted(head, index))) return { text: OUTCOME_UNKNOWN, isError: true }
  faultPoint('call.marked', name)
  try {
    const result = await tool.run(input, context)
    faultPoint('call.ran', name)
    if (idempotent && result.isError) signal.throwIfAborted()
    return result
  } catch (error) {
    if (idempotent) signal.throwIfAborted()
    return { text: signal.aborted ? OUTCOME_UNKNOWN : `The tool failed: ${messageOf(error)}`, isError: true }
  }
}

/** Redacts a result. A long one is shortened, and saved whole in a file that the agent can read. */
async function fitForModel(
  { text, isError, images }: ToolResult,
  { head, index }: CallRef,
  step: Step,
): Promise<ToolResult> {
  // Only these fields are kept: a command's result also holds its raw output, secrets and all.
  const result = { isError, images }
  const whole = step.redact(text).toWellFormed()
  if (whole.length <= MAX_RESULT_CHARS) return { ...result, text: whole }
  const file = join(outputsFolder(step.env, step.uid), `${head}.${index}.txt`)
  // The call has already run, so a failed write must not lose its result.
  const rest = await writeAtomically(file, whole).then(
    () => `Read the rest with grep, head, tail or sed in ${file}`,
    (error: unknown) => `The rest could not be saved (${messageOf(error)})`,
  )
  return { ...result, text: excerpt(whole, MAX_RESULT_CHARS, rest) }
}

/** The approval questions for a call. Undefined if its arguments are too long to show. */
export async function showCall(
  { head, index }: Omit<CallRef, 'path'>,
  step: Step,
): Promise<{ questions?: Question[] }> {
  const node = await step.data.node(head).require()
  const call = node.kind === 'turn' && callsOf(node.reply.parts)[index]
  if (!call) throw new Error(`Step ${head} holds no call ${index}.`)
  return { questions: approvalQuestions(call.name, step.redact(exactArguments(call.input))) }
}

/** Benign, so that a worker neither logs it nor counts it as a failure of its own. */
function toolFailure(message: string): ApplicationFailure {
  const failure = ApplicationFailure.create({
    message,
    type: TOOL_FAILED,
    nonRetryable: true,
    category: 'BENIGN',
  })
  // The Temporal UI would show Waggle's stack, which says nothing about the tool.
  return Object.assign(failure, { stack: '' })
}

/** Runs one call of a stored reply, and stores its result for the model. An error result also fails the activity. */
export async function callTool(
  { onceHosts, ...at }: CallRef & { onceHosts?: string[] },
  step: Step,
): Promise<{ excerpt: string; isError: boolean; hosts?: HostUse }> {
  const { path: agent, head, index } = at
  const [spec, node] = await Promise.all([step.data.spec(agent).shared(), step.data.node(head).require()])
  const call =
    node.kind === 'turn' &&
    prepareCalls(spec, node.reply, builtInsOf(spec))[index]?.kind === 'tool' &&
    callsOf(node.reply.parts)[index]
  if (!call) throw new Error(`Step ${head} holds no call ${index} that ${agent} may make.`)

  if (!spec.isResearchTask) requireWorkspace(spec.workspace.root)
  const found = builtInsOf(spec).find(({ name }) => name === call.name)
  const builtIn = found && 'run' in found ? found : undefined
  const readOnly = builtIn?.readOnly ?? spec.readOnly?.includes(call.name) ?? false
  const recordsItsWrite = builtIn?.recordsItsWrite
  const context = {
    ...step,
    onceHosts,
    workspace: spec.workspace,
    access: spec.access,
    agent,
    key: `${head}.${index}`,
  }
  const { text, isError, hosts } = await checkpointed(
    { ...at, readOnly, recordsItsWrite, spec },
    step,
    (recordWrite) =>
      step.data.result(head, index).once(async () => {
        const tool = builtIn ?? (await findCustomTool(call.name, spec, step))
        await tool.requireReady?.(context)
        const result = await runAtMostOnce(tool, { ...call, ...at }, { ...context, recordWrite }, step)
        return { ...(await fitForModel(result, at, step)), hosts: hostsToActOn(result.hosts) }
      }),
  )
  faultPoint('call.stored', call.name)
  // If the folder vanished during the call, park now. Otherwise the next reply could complete the run.
  if (!spec.isResearchTask) requireWorkspace(spec.workspace.root)
  if (builtIn) await noteInstructions({ ...at, spec, input: call.input }, step)
  step.gate.countToolCall(isError)
  const result = { excerpt: excerpt(text, 240), isError }
  // A failure carries only a message, and the workflow needs the hosts.
  if (hosts) return { ...result, hosts }
  if (isError) throw toolFailure(result.excerpt)
  return result
}
