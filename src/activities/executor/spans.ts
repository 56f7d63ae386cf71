/**
 * Checkpoints for an outside agent in the user's folder. It may write at any time, so a span is open for as long as
 * it works, and each begins where the last one ended.
 */
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { executorRecords } from '../../adapters/executors/record.js'
import type { CallSpan } from '../../domain/rewind/timeline.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { trySnapshot } from '../agent/snapshots.js'
import type { Step } from '../step/context.js'

interface Closing extends Pick<CallSpan, 'closedBy'> {
  /** The latest step, which takes the changes if no other may have made them. */
  head: string
  /** False if the agent has stopped, or waits for a person, who may edit the folder meanwhile. */
  goesOn: boolean
  /** Asked after the snapshot. If the agent has begun a later call, the span stays open and takes that in too. */
  hasRunAhead?: () => boolean
}

export function spansOf(agent: string, { root, copy }: WorkspaceRef, step: Step) {
  const { openSpan } = executorRecords(step.store, step.uid, agent)

  /** Replaces a step's open span. */
  async function save(head: string, span?: CallSpan): Promise<void> {
    const entry = rewindRecords(step.store, step.uid).checkpoint({ head, call: 0 })
    const ended = ((await entry.read())?.spans ?? []).filter(({ after }) => after)
    const spans = span ? [...ended, span] : ended
    await (spans.length > 0 ? entry.write({ agent, head, call: 0, spans }) : entry.remove())
  }

  /** Opens a span if none is open. With `head`, the span's changes are the agent's, and may be that step's. */
  async function open(head?: string): Promise<void> {
    // A copy changes the user's folder only when it lands.
    if (copy) return
    const span = await openSpan.read()
    if (span && (head === undefined || span.heads.includes(head))) return
    const { before = await trySnapshot(root, step), heads = [] } = span ?? {}
    if (!before) return
    await openSpan.write({ before, heads: head === undefined ? heads : [...heads, head] })
    if (head !== undefined) await save(head, { before })
  }

  /** Takes a step that only read out of the open span. */
  async function leave(head: string): Promise<void> {
    const span = await openSpan.read()
    if (!span?.heads.includes(head)) return
    await save(head)
    await openSpan.write({ ...span, heads: span.heads.filter((each) => each !== head) })
  }

  async function close({ head, goesOn, closedBy, hasRunAhead }: Closing): Promise<void> {
    const span = await openSpan.read()
    if (!span) return
    const { before, heads } = span
    const after = await trySnapshot(root, step, before)
    if (!after || hasRunAhead?.()) return
    const hasChanged = after.tree !== before.tree
    for (const each of heads) await save(each, hasChanged ? { before, after, closedBy } : undefined)
    if (heads.length === 0 && hasChanged) await save(head, { before, after, isBetweenCalls: true })
    await (goesOn ? openSpan.write({ before: after, heads: [] }) : openSpan.remove())
  }

  /** Before a call is allowed. What changed while no step could write is not that call's. */
  async function beginCall(head: string): Promise<void> {
    if ((await openSpan.read())?.heads.length === 0) await close({ head, goesOn: true })
    await open(head)
  }

  return { open, leave, close, beginCall }
}
