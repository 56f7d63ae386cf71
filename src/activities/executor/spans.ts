/**
 * Checkpoints for an outside agent in the user's folder. It may write at any time, so a span is open for as long as
 * it works, and each begins where the last one ended.
 */
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { executorRecords } from '../../adapters/executors/record.js'
import type { CallSpan, Snapshot } from '../../domain/rewind/timeline.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { trySnapshot } from '../agent/checkpoint.js'
import type { Step } from '../step/context.js'

interface Closing extends Pick<CallSpan, 'closedBy' | 'isBetweenCalls'> {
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

  /** Counts a step among those that may make the open span's changes. */
  async function cover(head: string, since?: Snapshot): Promise<void> {
    // A copy changes the user's folder only when it lands.
    if (copy) return
    const open = await openSpan.read()
    const before = open?.before ?? since ?? (await trySnapshot(root, step))
    if (!before || open?.heads.includes(head)) return
    await openSpan.write({ before, heads: [...(open?.heads ?? []), head] })
    await save(head, { before })
  }

  async function uncover(head: string): Promise<void> {
    const open = await openSpan.read()
    if (!open?.heads.includes(head)) return
    await save(head)
    await openSpan.write({ ...open, heads: open.heads.filter((each) => each !== head) })
  }

  async function close({ head, goesOn, hasRunAhead, ...marks }: Closing): Promise<void> {
    const open = await openSpan.read()
    if (!open) return
    const { before, heads } = open
    const after = await trySnapshot(root, step, before)
    if (!after || hasRunAhead?.()) return
    for (const each of heads.length > 0 ? heads : [head])
      await save(each, after.tree === before.tree ? undefined : { before, after, ...marks })
    await (goesOn ? openSpan.write({ before: after, heads: [] }) : openSpan.remove())
  }

  return { cover, uncover, close }
}
