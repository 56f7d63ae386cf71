/**
 * Runs that share a `conversationId` are one conversation. The id may also be that of a run. Such a run brings its own
 * settings and checks, where a follow-up (conversation/follow-up.ts) inherits them.
 */
import { z } from 'zod'
import { hashOf } from '../../adapters/hash.js'
import { runData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import { earlierRunSchema, type EarlierRun } from '../../domain/agent/input.js'
import { WaggleError } from '../../domain/errors.js'
import { settingsOf } from '../../domain/run/settings.js'
import type { ClientContext } from '../context.js'
import { requireUnderRoots } from '../runs/ceiling.js'
import { lastThread } from '../runs/last-thread.js'
import { sendAnswer } from '../runs/replies.js'
import { findRun, type RunView } from '../runs/view.js'
import { requireResumable } from '../workers/resume.js'
import { prepareAgent, type Launch } from './launch.js'
import { requireNoImages } from './preflight.js'

const conversationSchema = z.object({
  runId: z.string(),
  uid: z.uuid(),
  continues: earlierRunSchema.optional(),
})
type Conversation = z.infer<typeof conversationSchema>

/** The latest run of a conversation, and where that run took it up. */
const conversationEntry = (store: Store, id: string) =>
  store.entry(`conversations/${hashOf(id)}`, conversationSchema)

/** Where a conversation stands. Its run may have been terminated, or been deleted from the server. */
async function endOfConversation(
  store: Store,
  { uid, continues }: Conversation,
  view: RunView | undefined,
): Promise<EarlierRun | undefined> {
  const last = await lastThread(runData(store, uid), view)
  return last ? { uid, ...last, tasks: view?.tasks ?? [] } : continues
}

async function findConversation(context: ClientContext, id: string) {
  const recorded = await conversationEntry(context.store, id).read()
  // No run's id has a slash. One with a slash would name a child workflow.
  const runId = recorded?.runId ?? (id.includes('/') ? '' : id)
  const view = await context.connected((server) => findRun(server, runId))
  if (recorded) return { conversation: recorded, last: view?.uid === recorded.uid ? view : undefined }
  if (view?.uid === undefined) return {}
  if (view.kind === 'project' || view.kind === 'research')
    throw new WaggleError(
      `${id} is a ${view.kind} run, which has no conversation. Give another conversationId.`,
    )
  return { conversation: { runId, uid: view.uid }, last: view }
}

/** Prepares the conversation's next run. Where its last run is open, the task is sent to that as an answer. */
export async function prepareByConversationId(
  context: ClientContext,
  conversationId: string,
  job: Parameters<typeof prepareAgent>[2],
): Promise<Launch | { resumes: string }> {
  const { conversation, last } = await findConversation(context, conversationId)
  if (last?.open) {
    requireNoImages(last, job)
    await requireResumable(context, last.runId, settingsOf(job))
    await sendAnswer(context, last.runId, { answer: job.task, questionId: last.questions?.[0]?.id })
    return { resumes: last.runId }
  }
  if (conversation)
    await requireUnderRoots(context, last ?? { ...conversation, workspace: context.ceiling?.roots[0] })
  const continues = conversation && (await endOfConversation(context.store, conversation, last))
  const workspace = job.workspace ?? last?.workspace
  const isolated = job.isolated ?? last?.isolated
  const launch = await prepareAgent(context, 'agentRun', { ...job, workspace, isolated, continues })
  const entry = conversationEntry(context.store, conversationId)
  return { ...launch, onStarted: (run) => entry.write({ ...run, continues }) }
}
