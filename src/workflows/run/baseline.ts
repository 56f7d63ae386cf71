import { CancellationScope, condition } from '@temporalio/workflow'
import type { Run } from './run.js'

const MIN_GRACE_MS = 30_000
const HEAD_START_MS = 2000

/** Runs checks on the tree from before the work, beside that work. */
export class Baseline {
  /** The commands that pass. Empty while that is not known. */
  passing: string[] = []
  private isOver = false
  private readonly scope = new CancellationScope()

  /** With `isDue`, the checks start once that holds, or else after a moment in which more urgent steps have the machine. */
  constructor(
    run: Run,
    summary: string,
    input: { root: string; tree: string; commands: string[] },
    isDue?: () => boolean,
  ) {
    void this.scope
      .run(async () => {
        if (isDue) await condition(isDue, HEAD_START_MS)
        // Only a remark depends on it, so no failure parks the run.
        this.passing = await run.onHost(summary, { giveUpOn: () => true }).passingBefore(input)
      })
      .catch(() => undefined)
      .finally(() => (this.isOver = true))
  }

  /** Waits for the answer, but not far longer than the checks took on the work: on the old tree they may hang. */
  async result(checkMs: number): Promise<string[]> {
    if (!this.isOver) await condition(() => this.isOver, MIN_GRACE_MS + 2 * checkMs)
    this.stop()
    return this.passing
  }

  stop(): void {
    this.scope.cancel()
  }
}
