/** The merge queue lives in the workflow. Its order and stages follow from the steps that it has scheduled. */

export interface QueueEntry {
  key: string
  /** `passed` and `failed` wait for their turn: a result counts only once all that it was built on has landed. */
  stage: 'queued' | 'merging' | 'checking' | 'passed' | 'failed' | 'landing'
}

export interface QueueStep {
  /** The activity's name. */
  name: string
  key: string
  /** Undefined while it runs. A step is void if the queue gave it up, to start again without a change ahead. */
  end?: 'passed' | 'failed' | 'void'
}

const STAGES: Record<string, (end: QueueStep['end']) => QueueEntry['stage']> = {
  stackSession: (end) => (end === 'failed' ? end : end === 'void' ? 'queued' : 'merging'),
  checkCandidate: (end) => (end === 'void' ? 'queued' : (end ?? 'checking')),
  landCandidate: () => 'landing',
}

/** One of these comes before each time that a session enters the queue. */
const BEFORE_QUEUE = ['openSession', 'catchUpSession']

/**
 * `keys` are the sessions whose work is submitted, and `steps` the run's, newest first. A change is first merged only
 * after all that are ahead of it, so the first merges are in the queue's order.
 */
export async function queueOrder(keys: string[], steps: AsyncIterable<QueueStep>): Promise<QueueEntry[]> {
  const unresolved = new Set(keys)
  const stages = new Map<string, QueueEntry['stage'] | 'left'>()
  let merged: string[] = []
  for await (const { name, key, end } of steps) {
    if (!unresolved.has(key)) continue
    const hasLeft = name === 'blockSession' || (name === 'catchUpSession' && end === undefined)
    const stage = hasLeft ? 'left' : STAGES[name]?.(end)
    if (stage && !stages.has(key)) stages.set(key, stage)
    if (name === 'stackSession') merged = [key, ...merged.filter((other) => other !== key)]
    if (BEFORE_QUEUE.includes(name)) unresolved.delete(key)
    if (unresolved.size === 0) break
  }
  return [...new Set([...merged, ...keys])].flatMap((key) => {
    const stage = stages.get(key) ?? 'queued'
    return stage === 'left' ? [] : [{ key, stage }]
  })
}

/** What a change is doing or waits for. `ahead` are the entries before it. */
export function queueText({ stage }: QueueEntry, ahead: QueueEntry[]): string {
  const [previous, base] = [ahead.at(-1), ahead.findLast((entry) => entry.stage !== 'failed')]
  const turn = previous ? `, and waits for ${previous.key}` : ''
  return {
    queued: base ? `waits to be merged on top of ${base.key}` : 'waits to be merged',
    merging: `is being merged with ${base?.key ?? 'your folder'}`,
    checking: base ? `is being checked on top of ${base.key}` : 'is being checked',
    passed: `has passed its checks${turn}`,
    failed: `has failed to merge or to pass${turn}${previous ? ', since that may be the cause' : ''}`,
    landing: 'is landing in your folder',
  }[stage]
}
