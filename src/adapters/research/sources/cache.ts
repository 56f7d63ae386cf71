import { z } from 'zod'
import {
  gapSchema,
  guessedEncodingSchema,
  type Gap,
  type SourceDocument,
} from '../../../domain/research/sources.js'
import { hashOf } from '../../hash.js'
import type { Env } from '../../secrets.js'
import type { ResearchData } from '../data.js'
import { documentOf, gapOf, redacted, type Content } from './document.js'

export const gatheredSchema = z.union([
  z.object({ sourceId: z.string(), guessed: guessedEncodingSchema.optional() }),
  z.object({ gap: gapSchema }),
])
export type Gathered = z.infer<typeof gatheredSchema>

const underWay = new Map<string, Promise<unknown>>()

/** What one run has gathered. Nothing on it is asked for twice. */
export class SourceCache {
  constructor(
    private readonly data: ResearchData,
    readonly step: { env: Env; signal: AbortSignal; redact: (text: string) => string },
  ) {}

  entry<Value>(identity: unknown[], schema: z.ZodType<Value>) {
    return this.data.entry(this.keyOf(identity), schema)
  }

  /** The stored result, or that of the same work now under way, or else a new one. Failures are not stored. */
  once<Value>(identity: unknown[], schema: z.ZodType<Value>, work: () => Promise<Value>): Promise<Value> {
    const place = this.data.locate(this.keyOf(identity))
    const result =
      (underWay.get(place) as Promise<Value> | undefined) ??
      this.entry(identity, schema)
        .once(work)
        .finally(() => underWay.delete(place))
    underWay.set(place, result)
    return result
  }

  async keep(
    content: Content,
    origin: Pick<SourceDocument, 'kind' | 'title' | 'location' | 'query'>,
  ): Promise<Gathered> {
    const document = documentOf(redacted(content, this.step.redact), origin)
    await this.data.document(document.id).create(document)
    const encoding = content.guessedEncoding
    return { sourceId: document.id, ...(encoding && { guessed: { location: origin.location, encoding } }) }
  }

  /** A source's fault is a gap. A fault of ours, such as a full disk, stops the step. */
  gap(what: Gap['what'], subject: string, error: unknown): { gap: Gap } {
    if (isOurs(error)) throw error
    const gap = gapOf(what, subject, error)
    return { gap: { ...gap, reason: this.step.redact(gap.reason) } }
  }

  private keyOf(identity: unknown[]): string {
    return `gathered/${hashOf(JSON.stringify(identity))}`
  }
}

function isOurs(error: unknown): boolean {
  const { name, code = '' } = error as NodeJS.ErrnoException
  return ['AbortError', 'StepError', 'WaggleError'].includes(name) || ['ENOSPC', 'EDQUOT'].includes(code)
}
