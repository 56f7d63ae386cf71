/** Starts, finds and stops the process of an outside agent. */
import { join } from 'node:path'
import { ApplicationFailure } from '@temporalio/activity'
import { AgentFailure, asStepError } from '../../adapters/executors/failure.js'
import { launchExecutor } from '../../adapters/executors/launch.js'
import type { LiveCall } from '../../adapters/executors/output-queue.js'
import { executorHomes, executorRecords } from '../../adapters/executors/record.js'
import { keepAgent, liveAgent, markAgentOfRun, type LiveAgent } from '../../adapters/executors/registry.js'
import type { WaitLimits } from '../../adapters/executors/session.js'
import { hashOf } from '../../adapters/hash.js'
import { acquireProcessLock } from '../../adapters/ipc/process-lock.js'
import { redactor, withoutSecretsIn } from '../../adapters/secrets.js'
import { requireShell } from '../../adapters/shell/run-command.js'
import { stepKey } from '../../adapters/store/store.js'
import { isKnownToAsk, outsideExecutor } from '../../domain/agent/executor.js'
import { titleOf } from '../../domain/agent/outside/calls.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { DEFAULT_COMMAND_TIMEOUT } from '../../domain/run/settings.js'
import { oneLine } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { withRedactedStream } from '../step/redact-stream.js'
import { spansOf } from './spans.js'

const LOCK_WAIT_MS = 100
const MAX_FAILURES = 8

export interface AgentRef {
  path: string
  spec: AgentSpec
}

const keyOf = (path: string, { uid }: Step): string => stepKey(uid, ['executor', path])

export const waitLimitsOf = ({ signal, settings }: Step): WaitLimits => ({
  signal,
  silenceMs: (settings.commandTimeout ?? DEFAULT_COMMAND_TIMEOUT) * 1000,
})

/** A `resume` may name another executor, which then takes over, unless a brief chose this one. */
export function currentExecutor({ path, spec: { executor } }: AgentRef, { settings }: Step): string {
  if (!executor) throw new Error(`${path} is no outside agent.`)
  return (executor.isFromBrief ? undefined : outsideExecutor(settings)) ?? executor.name
}

export function launchKey(agent: AgentRef, step: Step): string {
  const { sandbox, allowNetwork, allowHosts, executorEnv } = step.settings
  return JSON.stringify([currentExecutor(agent, step), sandbox, allowNetwork, allowHosts, executorEnv])
}

/** If another worker of this machine runs the agent, the step fails so that a retry can reach that one. */
const lock = (path: string, step: Step): Promise<() => void> => {
  const signal = AbortSignal.timeout(LOCK_WAIT_MS)
  return acquireProcessLock(step.env, keyOf(path, step), { signal, onSuspended: () => undefined }).catch(
    (error: unknown) => {
      throw signal.aborted ? ApplicationFailure.retryable(`Another worker runs ${path}.`, 'busy') : error
    },
  )
}

/** Undefined if no process runs the agent. */
export async function findAgent(path: string, step: Step): Promise<LiveAgent | undefined> {
  const found = await liveAgent(keyOf(path, step))
  if (!found) (await lock(path, step))()
  return found
}

/** `head` is the step that it starts in. */
export async function startAgent(agent: AgentRef, head: string, step: Step): Promise<LiveAgent> {
  const { path, spec } = agent
  const { workspace } = spec
  const { env, uid, settings } = step
  const executor = currentExecutor(agent, step)
  await requireShell(spec, step)
  const { AgentSession } = await import('../../adapters/executors/session.js')
  const releases = [await lock(path, step), await markAgentOfRun(env, uid)]
  const spans = spansOf(path, workspace, step)
  const finish = (last: string) =>
    spans.close({ head: last, goesOn: false }).finally(() => releases.forEach((release) => release()))
  try {
    await spans.open(isKnownToAsk(executor) ? undefined : head)
    const home = join(executorHomes(env, uid), hashOf(`${path} ${executor}`, 12))
    const session = new AgentSession(await launchExecutor({ executor, workspace, home, settings, env }))
    const stop = () => session.stop().finally(() => finish(live.current?.head ?? head))
    const started = {
      path,
      executor,
      session,
      idleUntil: Infinity,
      launchedWith: launchKey(agent, step),
      stop,
    }
    const live: LiveAgent = keepAgent(keyOf(path, step), uid, started, step.lifetime())
    return live
  } catch (error) {
    await finish(head)
    throw error
  }
}

/**
 * Runs a step's work with an agent, and redacts the agent's own secrets too. The agent is stopped if it fails, or if
 * the run is cancelled or the worker stops.
 */
export async function supervising<Result>(
  live: LiveAgent,
  step: Step,
  work: (step: Step) => Promise<Result>,
): Promise<Result> {
  const { secrets } = live.session.process
  const redact = redactor(secrets)
  live.idleUntil = Infinity
  try {
    return await withRedactedStream({ ...step, env: secrets }, ({ emit }) => work({ ...step, emit, redact }))
  } catch (error) {
    const blockedHosts = live.session.process.takeHostUse().needed
    await live.stop()
    if (!(error instanceof AgentFailure)) throw error
    error.message = redact(error.message)
    const { failures } = executorRecords(step.store, step.uid, live.path)
    const count = ((await failures.read()) ?? 0) + 1
    await failures.write(count)
    throw asStepError(error, {
      ...{ ...waitLimitsOf(step), executor: live.executor, blockedHosts },
      hadStarted: live.promptedAt !== undefined,
      keepsFailing: count % MAX_FAILURES === 0,
    })
  } finally {
    live.idleUntil = Date.now() + waitLimitsOf(step).silenceMs
  }
}

/** Redacts before it shortens, since a secret that is cut in two would not be found. */
export const redactedTitle = ({ session }: LiveAgent, { state }: LiveCall): string =>
  titleOf(withoutSecretsIn(state, redactor(session.process.secrets)))

/** A sentence on the calls that a stopped agent made without waiting, and that no step holds. */
export function describeUnrecordedCalls(live: LiveAgent): string {
  const begun = live.session.queue.calls.filter(({ hasAsked, wasAllowed }) => wasAllowed ?? !hasAsked)
  const titles = begun.map((call) => redactedTitle(live, call)).join('; ')
  return titles && ` It had also begun these, which no step holds: ${oneLine(titles, 400)}.`
}

export async function stopExecutor({ path }: { path: string }, step: Step): Promise<{ begun: string }> {
  const live = await findAgent(path, step)
  await live?.stop()
  return { begun: live ? describeUnrecordedCalls(live) : '' }
}
