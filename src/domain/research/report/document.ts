/** A report, independent of its output format. Every string is plain text, which the renderer escapes. */
import type { Finding } from '../findings.js'
import { passageKey } from './aggregate.js'
import type { Labels } from './labels.js'

export interface Citation {
  number: number
  quote: string
  title: string
  /** The location, with its page, line or query. */
  place: string
  /** Only ever http or https. */
  url?: string
}

export interface CitedText {
  text: string
  cites?: Citation[]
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
  date: string
  /** Says whether the text was written by a model or extracted. */
  method: string
  facts: { name: string; value: string }[]
  summary: ReportPart
  parts: ReportPart[]
  citations: Citation[]
}

function webAddress(location: string): string | undefined {
  return /^https?:\/\//i.test(location) && URL.canParse(location) ? new URL(location).href : undefined
}

function localizedSource({ source, location }: Finding, labels: Labels): string {
  if (!source.startsWith(location)) return source
  const within = source
    .slice(location.length)
    .replace(/^, (page|line|paragraph|row) (\d+)( of)?/, (english, unit: keyof Labels, number: string) =>
      labels[unit] === unit ? english : `, ${labels[unit]} ${number}`,
    )
  return location + within
}

/**
 * Strips the sources' common folder from paths, since a report is shared and should not show its author's
 * home folder.
 */
export function pathShortener(findings: Finding[]): (place: string) => string {
  const folders = findings.flatMap(({ location }) =>
    location.startsWith('/') ? [location.split('/').slice(0, -1)] : [],
  )
  const [first = []] = folders
  const differs = first.findIndex((name, depth) => folders.some((other) => other[depth] !== name))
  const commonFolder = `${first.slice(0, differs === -1 ? -1 : differs).join('/')}/`
  return (place) =>
    commonFolder !== '/' && place.startsWith(commonFolder) ? place.slice(commonFolder.length) : place
}

/** Numbers passages in the order in which they are first cited. */
export function bibliography(labels: Labels, shorten: (place: string) => string) {
  const cited = new Map<string, Citation>()
  function cite(finding: Finding): Citation {
    const citation = cited.get(passageKey(finding)) ?? {
      number: cited.size + 1,
      quote: finding.quote,
      title: finding.source_title,
      place: shorten(localizedSource(finding, labels)),
      url: webAddress(finding.location),
    }
    cited.set(passageKey(finding), citation)
    return citation
  }
  return { cite, all: () => [...cited.values()] }
}
