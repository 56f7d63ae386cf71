import { z } from 'zod'
import {
  gapSchema,
  guessedEncodingSchema,
  type Gap,
  type SourceDocument,
  type Structure,
} from '../../../domain/research/sources.js'
import { catalogueEntry } from '../../../domain/research/tables/catalogue.js'
import type { Ceiling } from '../../ceiling.js'
import { hashOf } from '../../hash.js'
import type { Env } from '../../secrets.js'
import type { ResearchData } from '../data.js'
import { documentOf, gapOf, redacted, type Content } from './document.js'

export const gatheredSchema = z.union([
  z.object({ sourceId: z.string(), guessed: guessedEncodingSchema.optional() }),
  z.object({ gap: gapSchema }),
])
export type Gathered = z.infer<typeof gatheredSchema>

/** Lists a fetched document for every task of the run. Its entry is written last, so that all that it names is there. */
async function sharePage(data: ResearchData, document: SourceDocument, structure?: Structure): Promise<void> {
  const { id } = document
  if (structure) await data.structures(id).create({ [id]: structure })
  await data
    .page(id)
    .create(catalogueEntry(document, structure?.tables ?? [], new Set(), `_${id.slice(0, 4)}`))
}

const inProgress = new Map<string, Promise<unknown>>()

/** Caches one run's fetches, searches and queries, so that none is made twice. */
export class SourceCache {
  constructor(
    private readonly data: ResearchData,
    readonly step: { env: Env; signal: AbortSignal; redact: (text: string) => string; ceiling?: Ceiling },
  ) {}

  entry<Value>(identity: unknown[], schema: z.ZodType<Value>) {
    return this.data.entry(this.keyOf(identity), schema)
  }

  /** Returns the stored result, joins the same work in progress, or else runs it. Failures are not stored. */
  once<Value>(identity: unknown[], schema: z.ZodType<Value>, work: () => Promise<Value>): Promise<Value> {
    const location = this.data.locate(this.keyOf(identity))
    const result =
      (inProgress.get(location) as Promise<Value> | undefined) ??
      this.entry(identity, schema)
        .once(work)
        .finally(() => inProgress.delete(location))
    inProgress.set(location, result)
    return result
  }

  async storeDocument(
    content: Content,
    origin: Pick<SourceDocument, 'kind' | 'title' | 'location' | 'query' | 'schema'>,
  ): Promise<Gathered> {
    const { structure, ...text } = redacted(content, this.step.redact)
    const document = documentOf(text, origin)
    await this.data.document(document.id).create(document)
    if (origin.kind !== 'database') await sharePage(this.data, document, structure)
    const encoding = content.guessedEncoding
    return { sourceId: document.id, ...(encoding && { guessed: { location: origin.location, encoding } }) }
  }

  /** A source's error becomes a gap. An error on our side, such as a full disk, is rethrown and fails the step. */
  gap(what: Gap['what'], subject: string, error: unknown): { gap: Gap } {
    if (isInternalError(error)) throw error
    const gap = gapOf(what, subject, error)
    return { gap: { ...gap, reason: this.step.redact(gap.reason) } }
  }

  private keyOf(identity: unknown[]): string {
    return `gathered/${hashOf(JSON.stringify(identity))}`
  }
}

function isInternalError(error: unknown): boolean {
  const { name, code = '' } = error as NodeJS.ErrnoException
  return ['AbortError', 'StepError', 'WaggleError'].includes(name) || ['ENOSPC', 'EDQUOT'].includes(code)
}
