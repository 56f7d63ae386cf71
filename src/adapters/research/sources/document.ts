import type { Gap, SourceDocument, Structure } from '../../../domain/research/sources.js'
import { codeOf, messageOf } from '../../../domain/errors.js'
import { oneLine } from '../../../domain/text.js'
import { hashOf } from '../../hash.js'
import { withoutSecretsIn } from '../../secrets.js'

/** What a format's reader returns. */
export type Content = Pick<SourceDocument, 'text' | 'unit' | 'marks' | 'headings'> & {
  structure?: Structure
  /** What could not be read of a source that is otherwise usable. */
  unread?: string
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
  { text, unit, marks, headings, title }: Content,
  origin: Pick<SourceDocument, 'kind' | 'title' | 'location' | 'query' | 'schema'>,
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
    ...(headings?.length ? { headings } : {}),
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

/** Redacts each stretch between two marks, and moves every offset with its stretch. */
export function redacted(content: Content, redact: (text: string) => string): Content {
  const title = content.title && redact(content.title)
  const all = content.structure?.links ?? []
  const hrefs = all.map(([, , href]) => href).join('\n')
  const links = redact(hrefs) === hrefs ? all : all.filter(([, , href]) => redact(href) === href)
  const structure = content.structure && { ...content.structure, links }
  if (redact(content.text) === content.text) return { ...content, title, structure }
  let text = ''
  const marks = content.marks.map(([offset, position], index): [number, number] => {
    const start = text.length
    text += redact(content.text.slice(offset, content.marks[index + 1]?.[0]))
    return [start, position]
  })
  function moved(offset: number): number {
    const index = content.marks.findLastIndex(([from]) => from <= offset)
    return Math.min(text.length, offset + (marks[index]?.[0] ?? 0) - (content.marks[index]?.[0] ?? 0))
  }
  return {
    ...content,
    title,
    text,
    marks,
    headings: content.headings?.map(([offset, level]) => [moved(offset), level]),
    structure: structure && {
      links: links.map(([start, end, href]) => [moved(start), moved(end), href]),
      anchors: structure.anchors.map(([offset, id]) => [moved(offset), id]),
      tables: structure.tables.map((table) => ({
        ...withoutSecretsIn(table, redact),
        start: moved(table.start),
        end: moved(table.end),
      })),
    },
  }
}
