/** Lets a workspace's checks run together, and one of them alone. Two checks may want the same port. */
export class Turns {
  private readonly running = new Map<Promise<unknown>, { hadCompany: boolean }>()
  private exclusive?: Promise<unknown>
  private wantedAlone = new AbortController()

  async together<Result>(work: () => Promise<Result>): Promise<{ result: Result; hadCompany: boolean }> {
    while (this.exclusive) await this.exclusive
    const turn = { hadCompany: this.running.size > 0 }
    for (const other of this.running.values()) other.hadCompany = true
    const working = work()
    this.running.set(working, turn)
    const result = await working.finally(() => this.running.delete(working))
    return { result, hadCompany: turn.hadCompany }
  }

  /** For work that may hang, and that nobody waits for. It is stopped for a check that must run alone, and then repeated. */
  async yielding<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    for (;;) {
      let signal: AbortSignal | undefined
      try {
        return (await this.together(() => work((signal = this.wantedAlone.signal)))).result
      } catch (error) {
        if (!signal?.aborted) throw error
      }
    }
  }

  async alone<Result>(work: () => Promise<Result>): Promise<Result> {
    while (this.exclusive) await this.exclusive
    this.wantedAlone.abort()
    this.wantedAlone = new AbortController()
    const working = Promise.allSettled(this.running.keys())
      .then(work)
      .finally(() => (this.exclusive = undefined))
    this.exclusive = working.catch(() => undefined)
    return working
  }
}
