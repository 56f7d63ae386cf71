import { join } from 'node:path'
import { requireRoom } from '../../adapters/fs/disk-space.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { writeAtomically } from '../../adapters/fs/atomic.js'
import { outputsFolder, requireWorkspace } from '../../adapters/workspace/folders.js'
import { approvalQuestions, exactArguments } from '../../domain/agent/approval.js'
import { prepareCalls, summarize } from '../../domain/agent/dispatch.js'
import { callsOf, type ToolCall } from '../../domain/agent/messages.js'
import { OUTCOME_UNKNOWN } from '../../domain/agent/prompts.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { isFileTool, toolParameters } from '../../domain/agent/tools.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { messageOf, StepError } from '../../domain/errors.js'
import type { Question } from '../../domain/run/questions.js'
import { excerpt } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { requireShell, runCommand } from '../shared/run-command.js'
import { checkpointed } from './checkpoint.js'
import { customTools } from './custom-tools.js'
import { runFileTool } from './file-tools.js'

const MAX_RESULT_CHARS = 24_000

interface CallTool {
  path: string
  head: string
  index: number
}

interface Prepared {
  /** Safe to run again after a crash. */
  idempotent: boolean
  run: () => Promise<ToolResult>
}

async function prepare(call: ToolCall, spec: AgentSpec, at: CallTool, step: Step): Promise<Prepared> {
  if (call.name === '__shell__') {
    await requireShell(spec, step)
    const { command } = toolParameters.__shell__.parse(call.input)
    return {
      idempotent: spec.access === 'read',
      run: () => runCommand(command, { ...spec, agent: at.path }, step),
    }
  }
  if (isFileTool(call.name)) {
    const { name, input } = call
    if (name !== '__read__') await requireRoom(spec.workspace.root)
    return { idempotent: name === '__read__', run: () => runFileTool(name, input, spec.workspace, step) }
  }
  const subAgent = step.toolbox.agents.find(({ name }) => name === spec.subAgent)
  const tools = subAgent?.tools ?? (await customTools(step))
  const tool = tools.find(({ definition }) => definition.name === call.name)
  if (!tool) {
    throw new StepError(
      'setup',
      `This worker lacks the tool ${call.name}. Resume with the script or --agent that has it.`,
    )
  }
  const context = { workspace: spec.workspace, signal: step.signal, key: `${at.head}.${at.index}` }
  return { idempotent: tool.idempotent, run: () => tool.run(call.input, context) }
}

async function runAtMostOnce(
  { idempotent, run }: Prepared,
  { head, index, name }: CallTool & { name: string },
  step: Step,
): Promise<ToolResult> {
  step.signal.throwIfAborted()
  if (!idempotent && !(await step.data.markStarted(head, index)))
    return { text: OUTCOME_UNKNOWN, isError: true }
  faultPoint('call.marked', name)
  try {
    const result = await run()
    faultPoint('call.ran', name)
    if (idempotent && result.isError) step.signal.throwIfAborted()
    return result
  } catch (error) {
    if (idempotent) step.signal.throwIfAborted()
    return {
      text: step.signal.aborted ? OUTCOME_UNKNOWN : `The tool failed: ${messageOf(error)}`,
      isError: true,
    }
  }
}

async function fitForModel(
  { text, isError }: ToolResult,
  { head, index }: CallTool,
  step: Step,
): Promise<ToolResult> {
  const whole = step.redact(text).toWellFormed()
  if (whole.length <= MAX_RESULT_CHARS) return { text: whole, isError }
  const file = join(outputsFolder(step.env, step.uid), `${head}.${index}.txt`)
  // The call has run, so nothing may now cost it its result.
  const rest = await writeAtomically(file, whole).then(
    () => `Read the rest with grep, head, tail or sed in ${file}`,
    (error: unknown) => `The rest could not be saved (${messageOf(error)})`,
  )
  return { text: excerpt(whole, MAX_RESULT_CHARS, rest), isError }
}

/** What a person is asked before a call runs. Nothing, where its arguments are too long to show. */
export async function showCall(
  { head, index }: Omit<CallTool, 'path'>,
  step: Step,
): Promise<{ questions?: Question[] }> {
  const node = await step.data.node(head).require()
  const call = node.kind === 'turn' && callsOf(node.reply.parts)[index]
  if (!call) throw new Error(`Step ${head} holds no call ${index}.`)
  return { questions: approvalQuestions(call.name, step.redact(exactArguments(call.input))) }
}

/** Dispatches one call of a stored reply by its name. Whatever goes wrong in the tool is a result for the model. */
export async function callTool(at: CallTool, step: Step): Promise<{ excerpt: string; isError: boolean }> {
  const { path: agent, head, index } = at
  const [spec, node] = await Promise.all([step.data.spec(agent).shared(), step.data.node(head).require()])
  const call =
    node.kind === 'turn' &&
    prepareCalls(spec, node.reply)[index]?.kind === 'tool' &&
    callsOf(node.reply.parts)[index]
  if (!call) throw new Error(`Step ${head} holds no call ${index} that ${agent} may make.`)

  requireWorkspace(spec.workspace.root)
  const { text, isError } = await checkpointed({ ...at, name: call.name, spec }, step, () =>
    step.data.result(head, index).once(async () => {
      const prepared = await prepare(call, spec, at, step)
      step.emit({ type: 'tool_start', agent, name: call.name, summary: summarize(call) })
      return fitForModel(await runAtMostOnce(prepared, { ...at, name: call.name }, step), at, step)
    }),
  )
  faultPoint('call.stored', call.name)
  // If it went meanwhile, the model's next words could end the run as complete.
  requireWorkspace(spec.workspace.root)
  const result = { excerpt: excerpt(text, 240), isError }
  step.emit({ type: 'tool_end', agent, name: call.name, ...result })
  return result
}
