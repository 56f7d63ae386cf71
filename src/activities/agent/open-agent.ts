import { inheritRecords } from '../../adapters/shell/background/records.js'
import { copyImages } from '../../adapters/store/images.js'
import { stepKey } from '../../adapters/store/store.js'
import { runData, type RunData } from '../../adapters/store/run-data.js'
import { messagesAfter, readTranscript } from '../../adapters/store/transcripts.js'
import { builtInTools } from '../../adapters/tools/index.js'
import { earlierPlan, modeChange } from '../../domain/agent/conversation.js'
import { imagesToKeep } from '../../domain/agent/images.js'
import type { Attachments, EarlierRun } from '../../domain/agent/input.js'
import type { Image, Message } from '../../domain/agent/messages.js'
import { NEVER_FINISHED } from '../../domain/agent/prompts.js'
import { subAgentSpec, type AgentOptions } from '../../domain/agent/spec.js'
import type { Step } from '../step/context.js'
import { attachedImages } from './attachments.js'
import { missingOnWorker } from './custom-tools.js'
import { buildMainSpec, storeSpec } from './specs.js'

interface OpenAgent extends AgentOptions, Attachments {
  path: string
  /** The hash of the stored plan to execute. */
  planHash?: string
  continues?: EarlierRun
}

/** What a follow-up would otherwise miss, since it was in the earlier agent's prompt. */
async function fromEarlierPrompt(earlier: RunData, { mode, continues }: OpenAgent): Promise<Message[]> {
  if (continues?.agent === undefined) return []
  const { access } = await earlier.spec(continues.agent).require()
  const plan = continues.planHash && earlierPlan(await earlier.plan(continues.planHash).require())
  const texts = [plan, modeChange(access === 'plan', mode === 'plan')]
  return texts.flatMap((text) => (text ? [{ role: 'user', text }] : []))
}

/** Gives a follow-up the earlier agent's record of seen files, and returns that agent's spec. */
async function inherit({ uid, agent = 'main' }: EarlierRun, path: string, { store, data }: Step) {
  const earlier = runData(store, uid)
  const [spec, seen, adopted] = await Promise.all([
    earlier.spec(agent).read(),
    earlier.seenFiles(agent).read(),
    data.spec(path).read(),
  ])
  // A fork has its spec already. Its files were put back to an earlier step, which the record does not describe.
  if (seen && !adopted) await data.seenFiles(path).write(seen)
  return spec
}

/** Stores the agent's prompt and tools, and returns the head that its transcript starts from, and the task's images. */
export async function openAgent(
  input: OpenAgent,
  step: Step,
): Promise<{ head?: string; images?: Image[]; executor?: string }> {
  const { path, planHash, continues } = input
  const plan = planHash === undefined ? undefined : await step.data.plan(planHash).require()
  const earlierSpec = continues && (await inherit(continues, path, step))
  const options = { ...input, isolated: input.workspace.copy !== undefined }
  const spec = await storeSpec({ path, earlier: earlierSpec }, step, () => buildMainSpec(options, step, plan))
  const executor = spec.executor?.name
  const images = await attachedImages(input, step)
  if (!continues) return { images, executor }

  const earlier = runData(step.store, continues.uid)
  await inheritRecords(step.store, continues.uid, { uid: step.uid, agent: path, workspace: input.workspace })
  const head = stepKey(step.uid, [path, 'base'])
  await step.data.node(head).once(async () => {
    const { messages } = await readTranscript(earlier, continues.thread.head)
    const rest = await messagesAfter(earlier, messages, continues.thread, {
      text: NEVER_FINISHED,
      isError: true,
    })
    await copyImages(step.store, continues.uid, step.uid, imagesToKeep([...messages, ...rest]))
    return { kind: 'base', messages: [...messages, ...rest, ...(await fromEarlierPrompt(earlier, input))] }
  })
  return { head, images, executor }
}

export async function openSubAgent(
  { path, parent, name }: { path: string; parent: string; name: string },
  step: Step,
): Promise<{ maxTurns?: number }> {
  const { data, toolbox } = step
  const spec = subAgentSpec(name, await data.spec(parent).require(), {
    builtIns: builtInTools,
    agents: toolbox.agents,
  })
  if (!spec) throw missingOnWorker(`sub-agent ${name}`)
  await storeSpec({ path }, step, () => spec)
  return { maxTurns: toolbox.agents.find((agent) => agent.name === name)?.maxTurns }
}
