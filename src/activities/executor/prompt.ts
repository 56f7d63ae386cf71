/** Gets an outside agent working on a step: starts it or loads its session, and passes on what is new. */
import type { ContentBlock } from '@agentclientprotocol/sdk'
import { executorRecords } from '../../adapters/executors/record.js'
import type { LiveAgent } from '../../adapters/executors/registry.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { storedImage } from '../../adapters/store/images.js'
import { messagesAfter, readTranscript } from '../../adapters/store/transcripts.js'
import { isKnownToAsk } from '../../domain/agent/executor.js'
import { callsOf } from '../../domain/agent/messages.js'
import { CUT_SHORT, promptFor } from '../../domain/agent/outside/prompts.js'
import type { Inbox, Thread } from '../../domain/agent/transcript.js'
import type { Step } from '../step/context.js'
import { findAgent, launchKey, waitLimitsOf, startAgent, supervising, type AgentRef } from './live.js'
import { spansOf } from './spans.js'

const saidIn = (inbox: Inbox) => inbox.filter((entry) => 'say' in entry)

async function imagesIn(inbox: Inbox, live: LiveAgent, step: Step): Promise<ContentBlock[]> {
  const images = saidIn(inbox).flatMap((entry) => entry.images ?? [])
  if (images.length > 0 && !live.session.capabilities.promptCapabilities?.image) {
    step.emit({ type: 'notice', message: `${live.executor} takes no images, so it works without them.` })
    return []
  }
  return Promise.all(
    images.map(async (image) => {
      const { base64 } = await storedImage(step.store, step.uid, image).require()
      return { type: 'image', mimeType: image.mediaType, data: base64 }
    }),
  )
}

/** The call that the last step ended with, and its result. */
async function lastCallIn({ head }: Thread, { data }: Step) {
  const last = head === undefined ? undefined : await data.node(head).require()
  const [call] = last?.kind === 'turn' ? callsOf(last.reply.parts) : []
  const result = call && (await data.result(head ?? '', 0).read())
  return call && { input: call.input, outcome: result?.text ?? CUT_SHORT, isError: result?.isError ?? true }
}

async function conversationBefore({ head }: Thread, { data }: Step) {
  const { messages } = await readTranscript(data, head)
  return [...messages, ...(await messagesAfter(data, messages, { head, inbox: [] }))]
}

/** Opens the session of a process that has just started. Returns its first prompt. */
async function openAcpSession(live: LiveAgent, agent: AgentRef & Thread, next: string, step: Step) {
  const { executor, session } = live
  const record = executorRecords(step.store, step.uid, agent.path).session
  const stored = await record.read()
  const id = await session.open(stored?.executor === executor ? stored.id : undefined, waitLimitsOf(step))
  const loaded = session.wasLoaded ? stored : undefined
  const briefed = loaded && (await step.data.node(loaded.briefedAt).read()) && loaded
  await record.write({
    executor,
    id,
    cost: loaded?.cost ?? 0,
    briefedAt: briefed?.briefedAt ?? next,
    promptedAt: next,
  })
  faultPoint('executor.opened')
  // It has started without any host that it was blocked from so far.
  session.process.takeHostUse()

  const lastCall = await lastCallIn(agent, step)
  return promptFor({
    briefing: briefed
      ? undefined
      : { instructions: agent.spec.system, earlier: await conversationBefore(agent, step) },
    wasInterrupted: lastCall !== undefined || stored?.promptedAt === next,
    lastCall: lastCall?.isError ? lastCall : undefined,
    messages: saidIn(agent.inbox).map(({ say }) => say),
  })
}

/** The running agent, if it can go on with this step. One that is at work must stop to be told something. */
async function usableAgent(agent: AgentRef & Thread, next: string, step: Step) {
  const live = await findAgent(agent.path, step)
  if (!live || live.promptedAt === next) return live
  const isUsable =
    live.launchedWith === launchKey(agent, step) &&
    (saidIn(agent.inbox).length === 0 ||
      (await supervising(live, step, () => live.session.interrupt(waitLimitsOf(step)))))
  if (isUsable) return live
  await live.stop()
  return undefined
}

/** `next` is the head that the step will have. */
export async function workingAgent(agent: AgentRef & Thread, next: string, step: Step): Promise<LiveAgent> {
  const spans = spansOf(agent.path, agent.spec.workspace, step)
  const running = await usableAgent(agent, next, step)
  // Only a killed worker leaves a span open with no process.
  if (!running) await spans.close({ head: agent.head ?? next, goesOn: false, closedBy: 'resume' })
  const live = running ?? (await startAgent(agent, next, step))
  const messages = saidIn(agent.inbox).map(({ say }) => say)

  await supervising(live, step, async () => {
    if (!isKnownToAsk(live.executor)) await spans.open(next)
    live.session.process.setRules(step.settings)
    if (live.promptedAt === next || (running && messages.length === 0)) return
    const text = running
      ? promptFor({ wasInterrupted: false, messages })
      : await openAcpSession(live, agent, next, step)
    live.session.prompt([{ type: 'text', text }, ...(await imagesIn(agent.inbox, live, step))])
    Object.assign(live, { promptedAt: next, denial: undefined })
  })
  return live
}
