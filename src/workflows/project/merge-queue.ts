import { CancellationScope, condition, isCancellation } from '@temporalio/workflow'

/** What the queue needs of a change. `Rejection` is whatever the change's owner makes of a failure. */
export interface QueuedChange<Candidate extends { tree: string }, Rejection, Landing> {
  /** Merges the change with the tree `onto`, or with the workspace. */
  stack(onto: string | undefined): Promise<{ candidate: Candidate } | { rejection: Rejection }>
  check(candidate: Candidate): Promise<Rejection | undefined>
  /**
   * With no `landing`, the workspace has changed, and the change is checked again. `voids` says which results of
   * those behind it no longer count.
   */
  land(candidate: Candidate): Promise<{ landing?: Landing; voids?: 'all' | 'failures' }>
}

interface Attempt {
  scope: CancellationScope
  /** The tree that those behind build on. */
  tree?: string
  hasFailed?: boolean
  /** Set if something has landed since it began that may turn a failure into a pass. */
  mayBeOutdated?: boolean
}

interface Entry {
  attempt?: Attempt
}

/**
 * Checks all queued changes at once, each on top of those ahead of it, and lands them in order. When one fails,
 * those behind it start again without it. A failure counts only once all that it was built on has landed.
 */
export class MergeQueue {
  private readonly entries: Entry[] = []

  async submit<Candidate extends { tree: string }, Rejection, Landing>(
    change: QueuedChange<Candidate, Rejection, Landing>,
  ): Promise<Rejection | Landing> {
    const entry: Entry = {}
    this.entries.push(entry)
    try {
      for (;;) {
        const attempt: Attempt = { scope: new CancellationScope() }
        entry.attempt = attempt
        const checked = await attempt.scope
          .run(() => this.checkInTurn(entry, attempt, change))
          .catch((error: unknown) => {
            if (!isCancellation(error) || CancellationScope.current().consideredCancelled) throw error
          })
        if (!checked || entry.attempt !== attempt) continue
        if ('rejection' in checked) {
          if (!attempt.mayBeOutdated) return checked.rejection
          this.restartBehind(entry)
          continue
        }

        const { landing, voids } = await change.land(checked.candidate)
        if (landing === undefined) entry.attempt = undefined
        if (voids === 'all' || landing === undefined) this.restartBehind(entry)
        for (const { attempt: other } of voids === 'failures' ? this.entries : [])
          if (other) other.mayBeOutdated = true
        if (landing !== undefined) return landing
      }
    } finally {
      this.entries.splice(this.entries.indexOf(entry), 1)
    }
  }

  /** Stacks and checks the change, and then waits until it is first in the queue. */
  private async checkInTurn<Candidate extends { tree: string }, Rejection>(
    entry: Entry,
    attempt: Attempt,
    change: QueuedChange<Candidate, Rejection, unknown>,
  ): Promise<{ candidate: Candidate } | { rejection: Rejection }> {
    const ahead = () =>
      this.entries.slice(0, this.entries.indexOf(entry)).filter((each) => !each.attempt?.hasFailed)
    await condition(() => ahead().every((each) => each.attempt?.tree !== undefined))
    let result = await change.stack(ahead().at(-1)?.attempt?.tree)
    if ('candidate' in result) {
      attempt.tree = result.candidate.tree
      const rejection = await change.check(result.candidate)
      if (rejection !== undefined) result = { rejection }
    }
    if ('rejection' in result && entry.attempt === attempt) {
      attempt.hasFailed = true
      if (attempt.tree !== undefined) this.restartBehind(entry)
    }
    await condition(() => this.entries[0] === entry)
    return result
  }

  private restartBehind(entry: Entry): void {
    for (const behind of this.entries.slice(this.entries.indexOf(entry) + 1)) {
      behind.attempt?.scope.cancel()
      behind.attempt = undefined
    }
  }
}
