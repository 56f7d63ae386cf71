/** Follows one call of an outside agent to its end, and answers its requests for permission. */
import type { LiveCall } from '../../adapters/executors/output-queue.js'
import { executorRecords } from '../../adapters/executors/record.js'
import type { LiveAgent } from '../../adapters/executors/registry.js'
import type { PermissionRequest } from '../../adapters/executors/session.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { withoutSecretsIn } from '../../adapters/secrets.js'
import { hashOf } from '../../adapters/hash.js'
import { approvalQuestions, exactArguments, TOO_LONG_TO_APPROVE } from '../../domain/agent/approval.js'
import { isKnownToAsk } from '../../domain/agent/executor.js'
import { MAX_RESULT_CHARS } from '../../domain/agent/files/lines.js'
import { inputOf, isCovered, isReadOnly, nameOf } from '../../domain/agent/outside/calls.js'
import { APPROVED_TOO_LATE, CANNOT_ALLOW, CUT_SHORT } from '../../domain/agent/outside/prompts.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { StepError } from '../../domain/errors.js'
import { hostsToActOn, type HostUse } from '../../domain/network/question.js'
import type { Question } from '../../domain/run/questions.js'
import { excerpt } from '../../domain/text.js'
import { recordingChange } from '../isolated/call-change.js'
import type { Step } from '../step/context.js'
import {
  describeUnrecordedCalls,
  findAgent,
  redactedTitle,
  waitLimitsOf,
  supervising,
  type AgentRef,
} from './live.js'
import { spansOf } from './spans.js'

/** Parallel calls wait this long for the one before, so that each change belongs to one call. Longer could deadlock. */
const MAX_HOLD_MS = 2000

const UNASKED_NOTICE =
  'The outside agent made a call of no known kind without asking, so --approve-tools may have missed it. Read the steps.'

/** `key` names the call that the user was shown. With none, it is about this step's call. */
export interface Decision {
  key?: string
  denial?: string
}

interface ExecutorCall {
  path: string
  head: string
  index: number
  decision?: Decision
  onceHosts?: string[]
}

export interface Approval {
  key: string
  questions: Question[]
}

type CallOutcome =
  { approval: Approval } | { excerpt: string; isError: boolean; hosts?: HostUse; notices?: string[] }

type Context = ExecutorCall & AgentRef & { live: LiveAgent; call: LiveCall }

/** Whether a later call than the stored one may have changed files already. */
const hasRunAhead = ({ executor, session }: LiveAgent): boolean =>
  session.queue.calls.some(
    ({ state, hasAsked, wasAllowed }) =>
      !isReadOnly(nameOf(state)) && (wasAllowed ?? (!hasAsked && !isKnownToAsk(executor))),
  )

function deny(live: LiveAgent, { call, answer }: PermissionRequest, denial: string): void {
  live.denial = denial
  Object.assign(call, { wasDenied: true, result: { text: denial, isError: true } })
  answer(false)
}

/** Answers a request by the run's settings or the user's decision. Returns the question if it has neither. */
async function settle(request: PermissionRequest, context: Context, step: Step) {
  const { path, spec, head, live, decision } = context
  const { call, asked } = request
  const [name, shown] = [nameOf(asked), step.redact(exactArguments(inputOf(asked)))]
  const key = hashOf(`${name} ${shown}`)
  const isDecided = decision && (decision.key === undefined ? call === context.call : decision.key === key)
  const spans = spansOf(path, spec.workspace, step)
  // A question closed the span, and any answer lets the agent go on.
  await spans.open(isKnownToAsk(live.executor) ? undefined : head)
  if (isDecided) context.decision = undefined
  const denial = request.canAllow ? isDecided && decision.denial : CANNOT_ALLOW
  if (denial) {
    deny(live, request, denial)
    return
  }

  const { approved } = executorRecords(step.store, step.uid, path)
  if (isDecided) await step.data.markStarted(head, 0)
  else if (isCovered(asked, step.settings.approveTools) !== false) {
    if ((await approved.read()) !== key) {
      const questions = approvalQuestions(name, shown)
      if (!questions) {
        deny(live, request, TOO_LONG_TO_APPROVE)
        return
      }
      const isIdle = call === context.call && !call.wasAllowed && !hasRunAhead(live)
      if (isIdle) await spans.close({ head, goesOn: false })
      return { key, questions }
    }
    await approved.remove()
  }
  if (!isReadOnly(name)) await spans.beginCall(head)
  faultPoint('call.marked', name)
  call.wasAllowed = true
  live.denial = undefined
  request.answer(true)
}

async function follow(context: Context, step: Step): Promise<ToolResult | Approval> {
  const { live, call } = context
  const { session } = live
  for (let heldUntil = Date.now() + MAX_HOLD_MS; ;) {
    const isDue = (request: PermissionRequest) => request.call === call || Date.now() > heldUntil
    const next = await session.until(() => call.result ?? session.requests.find(isDue), waitLimitsOf(step))
    if (!('answer' in next)) return next
    const approval = await settle(next, context, step)
    if (approval) return approval
    if (next.call === call) heldUntil = Date.now() + MAX_HOLD_MS
  }
}

async function finish(context: Context, ended: ToolResult, step: Step): Promise<ToolResult> {
  const { path, spec, head, live, call } = context
  const name = nameOf(call.state)
  const spans = spansOf(path, spec.workspace, step)
  await spans.open(isReadOnly(name) || call.wasDenied ? undefined : head)
  if (isReadOnly(name)) await spans.leave(head)
  else await spans.close({ head, goesOn: true, hasRunAhead: () => hasRunAhead(live) })
  const { text, isError } = withoutSecretsIn(ended, step.redact)
  const hosts =
    name === 'execute' || name === 'fetch' ? hostsToActOn(live.session.process.takeHostUse()) : undefined
  return { text: excerpt(text, MAX_RESULT_CHARS), isError, hosts }
}

/** The result of a call whose agent has stopped. */
async function resultIfLost({ path, head, decision }: ExecutorCall, step: Step): Promise<ToolResult> {
  if (decision?.key === undefined) return { text: CUT_SHORT, isError: true }
  if (decision.denial !== undefined) return { text: decision.denial, isError: true }
  if (!(await step.data.markStarted(head, 0))) return { text: CUT_SHORT, isError: true }
  await executorRecords(step.store, step.uid, path).approved.write(decision.key)
  return { text: APPROVED_TOO_LATE, isError: true }
}

async function runCall(context: Context, step: Step): Promise<ToolResult | Approval> {
  const { path, live, call, spec, head, onceHosts } = context
  const { copy } = spec.workspace
  live.session.process.setRules({ ...step.settings, onceHosts })
  if (call.wasAllowed) await spansOf(path, spec.workspace, step).open(head)
  const ended = await (copy && !isReadOnly(nameOf(call.state))
    ? recordingChange({ root: copy.of, head, index: 0 }, step, () => follow(context, step))
    : follow(context, step))
  return 'questions' in ended ? ended : finish(context, ended, step)
}

/** Parks the run if a call that needed approval did not ask. Returns a notice where its kind does not tell. */
async function requireAsked({ live, call }: Context, step: Step): Promise<string[] | undefined> {
  const { executor } = live
  // An agent does not ask for an edit that it cannot make, nor gemini-cli for a command that it knows to only read.
  const isHarmless = nameOf(call.state) === 'execute' ? executor === 'gemini' : call.result?.isError
  const isNeeded = isCovered(call.state, step.settings.approveTools)
  if (call.hasAsked || isHarmless || isNeeded === false) return undefined
  if (isNeeded === undefined) return isKnownToAsk(executor) ? undefined : [UNASKED_NOTICE]
  await live.stop()
  throw new StepError(
    'executor',
    `The outside agent ran "${redactedTitle(live, call)}" without approval, so --approve-tools cannot hold for it. It was stopped.${describeUnrecordedCalls(live)} Set it to ask, or resume with another --executor.`,
  )
}

export async function executorCall(input: ExecutorCall, step: Step): Promise<CallOutcome> {
  const { path, head } = input
  const entry = step.data.result(head, 0)
  let result = await entry.read()
  let notices: string[] | undefined
  if (!result) {
    const [spec, live] = await Promise.all([step.data.spec(path).shared(), findAgent(path, step)])
    const call = live?.current?.head === head ? live.current.call : undefined
    const context = live && call && { ...input, spec, live, call }
    const ended = context
      ? await supervising(context.live, step, (within) => runCall(context, within))
      : await resultIfLost(input, step)
    if ('questions' in ended) return { approval: ended }
    result = ended
    await entry.keep(result)
    faultPoint('call.stored')
    step.gate.countToolCall(result.isError)
    if (context) notices = await requireAsked(context, step)
  }
  return { excerpt: excerpt(result.text, 240), isError: result.isError, hosts: result.hosts, notices }
}
