/** The fixed text of a report. No label has a placeholder, so a translation cannot break one. */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { TRANSLATIONS } from './translations/index.js'

export const ENGLISH = {
  report: 'Research report',
  summary: 'Summary',
  findings: 'Findings',
  sources: 'Sources',
  coverage: 'Coverage',
  target: 'Target',
  overall: 'Overall',
  topic: 'Topic',
  addedContext: 'Added after the first report',
  disagreement: 'Sources disagree',
  figure: 'Figure',
  value: 'Value',
  unit: 'Unit',
  date: 'Date',
  source: 'Source',
  page: 'page',
  line: 'line',
  paragraph: 'paragraph',
  row: 'row',
  notFound: 'What was not found',
  unanswered: 'Questions with no answer',
  failed: 'Failed: these could not be checked',
  empty: 'Empty: these were checked and held nothing',
  skipped: 'Skipped: these were not read',
  leftOut: 'Left out at executive depth',
  search: 'Search',
  fetch: 'Download',
  query: 'Query',
  task: 'Task',
  nothingFound: 'Nothing was found. No source gave a passage that answers the questions.',
  nothingOnTopic: 'Nothing was found on this topic.',
  slide: 'slide',
  answered: 'Questions answered',
  outOf: 'of',
  inference: 'Inference',
  unjudged: 'Not judged',
  written: 'A model wrote the text.',
  checkedByCode:
    'Code found each quote in its source, compared the figures, units and names of each claim with its evidence, and redid all arithmetic.',
  judged: 'Findings, sentences and cells that a judge found supported',
  notJudged: 'Not judged, and marked so',
  quotesOnly: 'Findings whose quotes alone were checked',
  refused: 'Proposed findings that were refused',
  sourcesUnchecked: 'Whether the sources are right was not checked.',
  quotedInstead: 'No written text passed the checks, so the findings are given as they stand.',
  nothingMissing: 'Every question that was researched has an answer.',
  coverageMeans:
    "Coverage is the share of a topic's questions that a checked finding answers. Overall coverage is the mean over the topics.",
  extractive:
    'Extractive report: no model was used. These passages match the words of the questions, and are quoted as they stand. Nothing checked that they answer them.',
  matched: 'Questions with a match',
  matchRate: 'Matched',
  passages: 'Passages',
  unmatched: 'Questions with no matching passage',
  nothingMatched: 'Nothing was found. No passage matches the words of the questions.',
  allMatched: 'Every question that was researched has a matching passage.',
  matchRateMeans:
    "This is the share of a topic's questions whose words match a passage. A match need not be an answer.",
}

export type Labels = typeof ENGLISH
const KEYS = Object.keys(ENGLISH) as (keyof Labels)[]

export const labelsSchema = z.object(
  Object.fromEntries(KEYS.map((key) => [key, z.string()])) as Record<keyof Labels, z.ZodString>,
)

/** With no model nothing is known to be an answer, so the report speaks of matches. */
export const forMatches = (labels: Labels): Labels => ({
  ...labels,
  answered: labels.matched,
  unanswered: labels.unmatched,
  coverage: labels.matchRate,
  coverageMeans: labels.matchRateMeans,
  findings: labels.passages,
  nothingFound: labels.nothingMatched,
  nothingMissing: labels.allMatched,
})

const LABELS_BY_LANGUAGE = new Map<string, Labels>(Object.entries({ en: ENGLISH, ...TRANSLATIONS }))

const nameIn = (locale: string, tag: string) =>
  new Intl.DisplayNames(locale, { type: 'language', fallback: 'none' }).of(tag)

/** A brief may give its language as a tag ("pt_BR") or by name ("German", "日本語"). */
export function languageTag(language: string): string | undefined {
  const typed = language.toLowerCase().replaceAll('_', '-')
  const named = [...LABELS_BY_LANGUAGE.keys()].find((tag) =>
    ['en', tag].some((locale) => nameIn(locale, tag)?.toLowerCase() === typed),
  )
  if (named) return named
  try {
    return /^[a-z]{2,3}(-|$)/.test(typed) ? Intl.getCanonicalLocales(typed)[0] : undefined
  } catch {
    return undefined
  }
}

export function languageName(language: string): string {
  const tag = languageTag(language)
  return (tag && nameIn('en', new Intl.Locale(tag).baseName)) ?? oneLine(language, 40)
}

export const builtInLabels = (language: string): Labels | undefined =>
  LABELS_BY_LANGUAGE.get(languageTag(language)?.split('-')[0] ?? '')

/** A translation that fails validation is replaced by the label from `earlier`. */
export function checkLabels(translated: Labels, earlier: Labels): { labels: Labels; problems: string[] } {
  const labels = { ...earlier }
  const problems: string[] = []
  for (const key of KEYS) {
    const [label, english] = [translated[key].replace(/\s+/g, ' ').trim(), ENGLISH[key]]
    if (label === '' || label.length > 30 + english.length * 2 || /\p{Nd}/u.test(label))
      problems.push(`"${key}" must be a translation of "${english}" and nothing more.`)
    // One word may well be the same in two languages.
    else if (label === english && english.includes(' ')) problems.push(`"${key}" is still in English.`)
    else labels[key] = label
  }
  return { labels, problems }
}
