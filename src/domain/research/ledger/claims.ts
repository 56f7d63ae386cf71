/** Every claim in a ledger with what became of it, and the questions that they answer. */
import { isCounted, quotesOf, type CitedQuote, type Finding } from '../findings.js'
import { isLead } from '../investigation/log.js'
import { pathShortener } from '../report/document.js'
import { linkTo } from '../report/links.js'
import type { Ledger } from './index.js'

export interface ShownClaim {
  /** `matched`: no judge was asked, as with no model. `lead`: it answers no question. */
  verdict: 'supported' | 'matched' | 'unjudged' | 'refused' | 'lead'
  claim: string
  task: string
  topic?: string
  question?: string
  /** What the verdict rests on. */
  reason: string
  calculation?: string
  /** Empty for a refused claim, whose quote is not kept. `url` is an http or https address. */
  quotes: { quote: string; title: string; place: string; query?: string; url?: string }[]
}

export interface ShownTopic {
  topic: string
  /** False for an item that the depth left out. */
  isResearched: boolean
  questions: { question: string; isCovered: boolean }[]
}

function verdictOf({ verdict, judge }: Finding): Pick<ShownClaim, 'verdict' | 'reason'> {
  if (verdict === 'supported') return { verdict, reason: `Judged by ${judge ?? 'a model'}.` }
  return verdict === 'unjudged'
    ? { verdict, reason: 'The judge gave no verdict, so it does not count towards coverage.' }
    : {
        verdict: 'matched',
        reason: 'The quote is in its source. No judge said that it answers the question.',
      }
}

const whyLead = (lead: Finding): string =>
  isLead(lead)
    ? 'Noted for a later round. It answers no question, and was not judged.'
    : 'The judge found it supported, but not an answer to its question.'

export function claimsIn({ work, brief }: Ledger): ShownClaim[] {
  const all = work.flatMap(({ findings, leads = [] }) => [...findings, ...leads])
  const shorten = pathShortener(all.flatMap(quotesOf<CitedQuote>))
  const shown = (finding: Finding) => ({
    claim: finding.claim,
    question: finding.question || undefined,
    calculation: finding.calculation,
    quotes: quotesOf<CitedQuote>(finding).map((quoted) => ({
      quote: quoted.quote,
      title: quoted.source_title,
      place: shorten(quoted.source),
      query: quoted.query,
      // With no folder, a file gets no link.
      url: linkTo(quoted, undefined),
    })),
  })
  return work.flatMap(({ task, findings, leads = [], refused = [] }) => {
    const topic = brief?.scope_items.find(({ id }) => id === task.scope_item_id)?.topic
    const origin = { task: task.id, topic }
    return [
      ...findings.map((finding) => ({ ...origin, ...shown(finding), ...verdictOf(finding) })),
      ...refused.map((refusal) => ({ ...origin, ...refusal, verdict: 'refused' as const, quotes: [] })),
      ...leads.map((lead) => ({
        ...origin,
        ...shown(lead),
        verdict: 'lead' as const,
        reason: whyLead(lead),
      })),
    ]
  })
}

export function topicsIn({ brief, coverage, work }: Ledger): ShownTopic[] {
  const counted = work.flatMap(({ findings }) => findings).filter(isCounted)
  return (brief?.scope_items ?? []).map(({ id, topic, questions }) => {
    const covered = new Set(
      counted.filter((found) => found.scope_item_id === id).map((found) => found.question),
    )
    return {
      topic,
      isResearched: !coverage || Object.hasOwn(coverage.by_scope, id) || covered.size > 0,
      questions: questions.map((question) => ({ question, isCovered: covered.has(question) })),
    }
  })
}
