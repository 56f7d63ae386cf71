/** Verifies the findings that a model proposes from one reading. */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import type { Finding } from '../findings.js'
import { checkedFinding } from '../investigation/record.js'
import type { SourceDocument } from '../sources.js'
import type { ResearchTask, TaskKind } from '../task.js'
import type { TaskPassage } from './passages.js'
import { MAX_FINDINGS } from './prompts.js'

// The quote comes before the claim, so that the model writes the claim from the quote.
const claimSchema = z.object({ passage: z.int(), quote: z.string(), question: z.int(), claim: z.string() })
const figureSchema = claimSchema.extend({
  label: z.string().nullish(),
  value: z.number().nullish(),
  unit: z.string().nullish(),
  date: z.string().nullish(),
})
type ProposedFinding = z.infer<typeof figureSchema>

export const proposedFindingsSchema = (kind: TaskKind): z.ZodType<{ findings: ProposedFinding[] }> =>
  z.object({ findings: z.array(kind === 'data' ? figureSchema : claimSchema) })

interface ReadingContext {
  task: ResearchTask
  passages: TaskPassage[]
  documents: Map<string, SourceDocument>
}

/** A repair request omits the bad reply, so each problem identifies its finding by the quote. */
export function verifyAll(
  proposals: ProposedFinding[],
  context: ReadingContext,
): { findings: Finding[]; problems: string[] } {
  const findings: Finding[] = []
  const problems: string[] = []
  for (const { label, value, unit, date, ...proposed } of proposals.slice(0, MAX_FINDINGS * 3)) {
    const figure = typeof value === 'number' ? { label: label ?? '', value, unit, date } : undefined
    const result =
      proposed.question === 0 ? 'There is no question 0.' : checkedFinding({ ...proposed, figure }, context)
    if (typeof result !== 'string') findings.push(result)
    else problems.push(`The finding that quotes "${oneLine(proposed.quote, 50)}": ${result}`)
  }
  return { findings, problems: problems.slice(0, MAX_FINDINGS) }
}
