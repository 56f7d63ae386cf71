/** Validates the report text that a model writes. Only what passes is published. */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { unsupportedFigures } from '../evidence/figures.js'
import type { Finding } from '../findings.js'
import { distinct, normalizeText, passageKey } from './aggregate.js'

const ids = z.array(z.string())
const sentenceSchema = z.object({ text: z.string(), cites: ids })
const disagreementSchema = z.object({ text: z.string(), one_side: ids, other_side: ids })

export const summaryReplySchema = z.object({ sentences: z.array(sentenceSchema) })
export const sectionReplySchema = summaryReplySchema.extend({
  disagreements: z.array(disagreementSchema).optional(),
})
export type DraftReply = z.infer<typeof sectionReplySchema>

/** The part of a reply that passed. */
export const draftSchema = sectionReplySchema.required()
export type ReportDraft = z.infer<typeof draftSchema>

/** Models also put ids in the text, as in "[d1.2, c_r3.1]", where they would be mistaken for figures. */
const ID = String.raw`(?:c_)?[a-z]\d+\.\d+`
const INLINE_IDS = new RegExp(String.raw`\s?[[(（【]${ID}(?:\s?[,;、]\s?${ID})*[\])）】]`, 'g')
const idsIn = (text: string): string[] => text.match(new RegExp(ID, 'g')) ?? []
const withoutIds = (text: string): string => text.replace(/\s+/g, ' ').replace(INLINE_IDS, '').trim()

export function checkDraft(
  reply: DraftReply,
  offered: readonly Finding[],
): { draft: ReportDraft; problems: string[] } {
  const byId = new Map(offered.map((finding) => [finding.id, finding]))
  const problems: string[] = []

  function refuse(text: string, problem: string): [] {
    problems.push(`"${oneLine(text, 60)}" ${problem}`)
    return []
  }

  function resolve(cites: string[]): Finding[] {
    const named = new Set(
      cites.flatMap((cite) => (byId.has(cite) || !idsIn(cite).length ? cite : idsIn(cite))),
    )
    return [...named].flatMap((id) => byId.get(id) ?? refuse(id, 'is not the id of a finding.'))
  }

  function ifFiguresAreQuoted<Passed>(text: string, cited: Finding[], passed: Passed): Passed[] {
    const figures = unsupportedFigures(
      text,
      cited.map(({ quote }) => quote),
    )
    if (figures.length === 0) return [passed]
    return refuse(text, `gives ${figures.join(', ')}, which is in none of the quotes that it cites.`)
  }

  const sentences = reply.sentences.flatMap((sentence) => {
    const text = withoutIds(sentence.text)
    if (!/[\p{L}\p{N}]/u.test(text)) return []
    const cited = resolve([...sentence.cites, ...(sentence.text.match(INLINE_IDS) ?? [])])
    if (cited.length === 0) return refuse(text, 'cites no finding. Cite one by its id, or leave it out.')
    return ifFiguresAreQuoted(text, cited, { text, cites: cited.map(({ id }) => id) })
  })

  const disagreements = (reply.disagreements ?? []).flatMap((disagreement) => {
    const text = withoutIds(disagreement.text)
    if (text === '') return []
    const [one, other] = [resolve(disagreement.one_side), resolve(disagreement.other_side)]
    const overlap = one.some((a) => other.some((b) => passageKey(a) === passageKey(b)))
    if (one.length === 0 || other.length === 0 || overlap)
      return refuse(text, 'needs different quotes on its two sides. Cite them, or leave it out.')
    return ifFiguresAreQuoted(text, [...one, ...other], {
      text,
      one_side: one.map(({ id }) => id),
      other_side: other.map(({ id }) => id),
    })
  })

  if (sentences.length === 0 && problems.length === 0) problems.push('Write at least one sentence.')
  const withoutRepeats = <Item extends { text: string }>(all: Item[]) =>
    distinct(all, ({ text }) => normalizeText(text))
  return {
    draft: { sentences: withoutRepeats(sentences), disagreements: withoutRepeats(disagreements) },
    problems: [...new Set(problems)],
  }
}

/** Of two attempts that both had problems, the one with more accepted text. */
export function longerDraft(earlier: ReportDraft, later: ReportDraft): ReportDraft {
  const size = ({ sentences, disagreements }: ReportDraft) => sentences.length + disagreements.length
  return size(earlier) > size(later) ? earlier : later
}
