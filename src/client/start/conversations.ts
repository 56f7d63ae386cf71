import { z } from 'zod'
import { hashOf } from '../../adapters/hash.js'
import { runData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import { earlierRunSchema, type EarlierRun } from '../../domain/agent/input.js'
import type { RunView } from '../runs/view.js'

const conversationSchema = z.object({
  runId: z.string(),
  uid: z.uuid(),
  continues: earlierRunSchema.optional(),
})
export type Conversation = z.infer<typeof conversationSchema>

/** The latest run of a conversation, and where that run took it up. */
export const conversationEntry = (store: Store, id: string) =>
  store.entry(`conversations/${hashOf(id)}`, conversationSchema)

/** Where a conversation stands. Its run may have been terminated, or have lapsed from the server. */
export async function endOfConversation(
  store: Store,
  { uid, continues }: Conversation,
  view: RunView | undefined,
): Promise<EarlierRun | undefined> {
  const tasks = view?.tasks ?? []
  if (view?.thread) return { uid, thread: view.thread, tasks }
  const agent = await runData(store, uid).agent('main').read()
  return agent ? { uid, thread: { head: agent.head, inbox: [] }, tasks } : continues
}
