/** Lets a workspace's checks run together, and one of them alone. Two checks may want the same port. */
export class CheckLock {
  private readonly running = new Map<Promise<unknown>, { overlapped: boolean }>()
  private holder?: Promise<unknown>
  private preemption = new AbortController()

  async shared<Result>(work: () => Promise<Result>): Promise<{ result: Result; overlapped: boolean }> {
    while (this.holder) await this.holder
    const check = { overlapped: this.running.size > 0 }
    for (const other of this.running.values()) other.overlapped = true
    const working = work()
    this.running.set(working, check)
    const result = await working.finally(() => this.running.delete(working))
    return { result, overlapped: check.overlapped }
  }

  /** For work that may hang, and that nobody waits for. It is stopped for a check that must run alone, and then repeated. */
  async preemptible<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    for (;;) {
      let signal: AbortSignal | undefined
      try {
        return (await this.shared(() => work((signal = this.preemption.signal)))).result
      } catch (error) {
        if (!signal?.aborted) throw error
      }
    }
  }

  async exclusive<Result>(work: () => Promise<Result>): Promise<Result> {
    while (this.holder) await this.holder
    this.preemption.abort()
    this.preemption = new AbortController()
    const working = Promise.allSettled(this.running.keys())
      .then(work)
      .finally(() => (this.holder = undefined))
    this.holder = working.catch(() => undefined)
    return working
  }
}
