import type { Refusal } from '../../domain/network/refusals.js'

/** So many hosts still make a question that a person can read. */
const MAX_REFUSALS = 10

/** What a proxy has seen, until it is taken. */
export class Traffic {
  private readonly refused = new Map<string, Refusal>()
  private readonly used = new Set<string>()

  get refusals(): Refusal[] {
    return [...this.refused.values()]
  }

  addRefusal(refusal: Refusal): Refusal {
    if (this.refused.size < MAX_REFUSALS) this.refused.set(refusal.host, refusal)
    return refusal
  }

  /** `onceHosts` are the hosts allowed once that let this connection through. */
  addConnection(host: string, onceHosts: string[]): void {
    this.refused.delete(host)
    for (const each of onceHosts) this.used.add(each)
  }

  takeUsed(): string[] {
    const used = [...this.used]
    this.used.clear()
    return used
  }

  take(): { refusals: Refusal[]; used: string[] } {
    const taken = { refusals: this.refusals, used: this.takeUsed() }
    this.refused.clear()
    return taken
  }
}
