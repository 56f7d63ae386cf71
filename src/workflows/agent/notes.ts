/** Notes: what the user sends to a run while no question is open. */
import { patched } from '@temporalio/workflow'
import { SKIPPED_FOR_NOTE } from '../../domain/agent/conversation.js'
import { noteFromUser } from '../../domain/agent/prompts.js'
import type { Run } from '../run/run.js'
import { keepForExecutor, type Agent } from './state.js'

/** Passes the user's notes on to the model. An agent that has any is not finished. */
export function readNotes(run: Run, agent: Agent): boolean {
  const notes = run.takeNotes()
  for (const note of notes) {
    agent.inbox.push({ say: noteFromUser(note), userText: note })
    keepForExecutor(agent, noteFromUser(note))
  }
  return notes.length > 0
}

/** Whether the agent must read a note before anything else happens. Release 0.1.0 read notes only between turns. */
export const noteComesFirst = (run: Run): boolean => run.hasNotes && patched('notes-come-first')

/** Gives a result to each call of the last reply that has not started. */
export function skipCalls(agent: Agent): void {
  for (const { index } of agent.calls?.batches.flat() ?? [])
    agent.inbox.push({ call: index, text: SKIPPED_FOR_NOTE, isError: true })
  agent.calls = undefined
}
