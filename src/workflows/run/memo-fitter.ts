import {
  defaultPayloadConverter,
  proxySinks,
  workflowInfo,
  type Payload,
  type Sinks,
} from '@temporalio/workflow'
import { fitMemo, oversizedFields } from '../../domain/run/fit-memo.js'

export interface ExcerptSinks extends Sinks {
  /** Stores the whole value of a memo field. The worker awaits it before it sends the excerpt to the server. */
  excerpts: { keepWhole(hash: string, value: unknown): void }
}

/**
 * Fits a memo update on its way to the server, so that workflow code sees whole values. It changes what a command
 * holds and never whether there is one, so any history replays.
 */
export class MemoFitter {
  /** Each field that the server may hold in another form than the workflow does, with the JSON last sent for it. */
  private readonly sent = new Map<string, string | undefined>()
  private readonly stored = new Set<string>()

  /** Changes the payloads of an update in place. */
  fit(update: Record<string, Payload>): void {
    const { memo: current = {}, unsafe } = workflowInfo()
    for (const name of oversizedFields(current).keys())
      if (!this.sent.has(name)) this.sent.set(name, undefined)
    // Older code may have sent other values, or a write may have failed, so the first live update does all again.
    if (unsafe.isReplaying || this.sent.size === 0) return

    const { memo, whole } = fitMemo(current)
    // One field's growth changes the excerpts of others.
    for (const [name, before] of this.sent) {
      const json = JSON.stringify(memo[name] ?? null)
      if (name in update || json !== before) update[name] = defaultPayloadConverter.toPayload(memo[name])
      this.sent.set(name, json)
    }
    // In every update, so that a reader of the history can complete each by itself.
    update.excerpts = defaultPayloadConverter.toPayload(memo.excerpts)
    for (const [name, hash] of Object.entries(memo.excerpts ?? {})) {
      if (!this.stored.has(hash)) proxySinks<ExcerptSinks>().excerpts.keepWhole(hash, whole[name])
      this.stored.add(hash)
    }
  }
}
