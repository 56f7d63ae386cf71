/** A report, independent of its output format. Every string is plain text, which the renderer escapes. */
import type { Surroundings } from '../claims/claim.js'
import type { CitedQuote } from '../findings.js'
import { passageKey } from './aggregate.js'
import type { Labels } from './labels.js'
import { linkTo } from './links.js'

export interface Citation {
  number: number
  quote: string
  title: string
  /** The location, with its page, line or query. */
  place: string
  surroundings?: Surroundings
  /** An http or https address, or a path relative to the report. It names the page or passage where it can. */
  url?: string
}

export interface CitedText {
  text: string
  cites?: Citation[]
  /** Such as "Inference", shown before the text. */
  tag?: string
  /** Arithmetic as code computed it, shown after the text. */
  working?: string
}

export interface Cell extends CitedText {
  /** Drawn as a meter, from 0 to 100. */
  percent?: number
}

export interface Bar {
  label: string
  value: number
  /** The value as it is written, with its citation. */
  shown: CitedText
}

export type Block =
  | { kind: 'heading' | 'note'; text: string }
  | { kind: 'prose' | 'list'; lines: CitedText[] }
  | { kind: 'quote'; citation: Citation }
  | { kind: 'callout'; title: string; blocks: Block[] }
  | { kind: 'table'; columns: { name: string; numeric?: boolean }[]; rows: Cell[][] }
  | { kind: 'chart'; title: string; bars: Bar[] }

export interface ReportPart {
  title: string
  blocks: Block[]
}

export interface ResearchReport {
  /** A BCP 47 tag, where the brief's language has a known one. */
  language?: string
  labels: Labels
  title: string
  /** The goal, where the title is shorter. */
  question?: string
  date: string
  /** What was checked, and by what. */
  method: string
  facts: { name: string; value: string }[]
  summary: ReportPart
  parts: ReportPart[]
  citations: Citation[]
  /** The key of each citation's passage. */
  cited: string[]
}

function localizedSource({ source, location }: CitedQuote, labels: Labels): string {
  if (!source.startsWith(location)) return source
  const within = source
    .slice(location.length)
    .replace(
      /^, (page|line|paragraph|row|slide) (\d+)( of)?/,
      (english, unit: keyof Labels, number: string) =>
        labels[unit] === unit ? english : `, ${labels[unit]} ${number}`,
    )
  return location + within
}

/**
 * Strips the sources' common folder from paths, since a report is shared and should not show its author's
 * home folder.
 */
export function pathShortener(findings: CitedQuote[]): (place: string) => string {
  const folders = findings.flatMap(({ location }) =>
    location.startsWith('/') ? [location.split('/').slice(0, -1)] : [],
  )
  const [first = []] = folders
  const differs = first.findIndex((name, depth) => folders.some((other) => other[depth] !== name))
  const commonFolder = `${first.slice(0, differs === -1 ? -1 : differs).join('/')}/`
  return (place) =>
    commonFolder !== '/' && place.startsWith(commonFolder) ? place.slice(commonFolder.length) : place
}

/** Numbers passages in the order in which they are first cited. `folder` is the report's. */
export function bibliography(labels: Labels, shorten: (place: string) => string, folder: string | undefined) {
  const cited = new Map<string, Citation>()
  function cite(quoted: CitedQuote): Citation {
    const citation = cited.get(passageKey(quoted)) ?? {
      number: cited.size + 1,
      quote: quoted.quote,
      title: quoted.source_title,
      place: shorten(localizedSource(quoted, labels)),
      surroundings: quoted.surroundings,
      url: linkTo(quoted, folder),
    }
    cited.set(passageKey(quoted), citation)
    return citation
  }
  return { cite, all: () => [...cited.values()], keys: () => [...cited.keys()] }
}
