import { noteFromUser } from '../../domain/agent/prompts.js'
import { updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'
import type { Agent } from './state.js'

/** Records in the memo where the conversation stands, for a follow-up. */
export function handOver(run: RootRun, { path, head, inbox }: Agent): void {
  const unread = run.unreadNotes.map((note) => ({ say: noteFromUser(note) }))
  updateMemo({ thread: { head, inbox: [...inbox, ...unread] }, agent: path, settings: run.settings })
}
