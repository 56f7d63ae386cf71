import type { Gap, SourceDocument } from '../../../domain/research/sources.js'
import { codeOf, messageOf } from '../../../domain/errors.js'
import { oneLine } from '../../../domain/text.js'
import { hashOf } from '../../hash.js'

/** What a format's reader returns. */
export type Content = Pick<SourceDocument, 'text' | 'unit' | 'marks'> & {
  title?: string
  /** The address that a web page gives as its own. */
  canonical?: string
  /** Set where the encoding had to be guessed. */
  guessedEncoding?: string
}

/** A source that yields no text. The report shows the message as the reason. */
export class UnusableSource extends Error {
  constructor(
    readonly kind: Gap['kind'],
    reason: string,
  ) {
    super(reason)
  }
}

export const MEGABYTE = 2 ** 20

export const tooLarge = (limit: number): UnusableSource =>
  new UnusableSource('skipped', `It is larger than the limit of ${limit / MEGABYTE} MB.`)

export function documentOf(
  { text, unit, marks, title }: Content,
  origin: Pick<SourceDocument, 'kind' | 'title' | 'location' | 'query'>,
): SourceDocument {
  if (!/[\p{L}\p{N}]/u.test(text)) throw new UnusableSource('empty', 'It holds no text.')
  return {
    ...origin,
    // The same rows mean something else under another query.
    id: hashOf(origin.query === undefined ? text : [origin.location, origin.query, text].join('\n')),
    title: oneLine(title ?? '', 200) || origin.title,
    text,
    unit,
    marks,
    retrievedAt: new Date().toISOString(),
  }
}

const SYSTEM_REASONS: Record<string, string> = {
  ENOENT: 'It does not exist.',
  ENOTDIR: 'It does not exist.',
  EACCES: 'Permission to read it was denied.',
  ELOOP: 'It is a link that leads back to itself.',
  ENOTFOUND: 'Its host name is unknown.',
  ECONNREFUSED: 'The connection was refused.',
}

export const reasonOf = (error: unknown): string =>
  SYSTEM_REASONS[String(codeOf(error))] ?? oneLine(messageOf(error), 300)

export const gapOf = (what: Gap['what'], subject: string, error: unknown): Gap => ({
  kind: error instanceof UnusableSource ? error.kind : 'failed',
  what,
  subject,
  reason: reasonOf(error),
})

/** Redacts each stretch between two marks, and recomputes their offsets. */
export function redacted(content: Content, redact: (text: string) => string): Content {
  const title = content.title && redact(content.title)
  if (redact(content.text) === content.text) return { ...content, title }
  let text = ''
  const marks = content.marks.map(([offset, position], index): [number, number] => {
    const start = text.length
    text += redact(content.text.slice(offset, content.marks[index + 1]?.[0]))
    return [start, position]
  })
  return { ...content, title, text, marks }
}
