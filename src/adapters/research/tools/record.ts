import { z } from 'zod'
import { addFinding, addOnce } from '../../../domain/research/investigation/log.js'
import {
  proposedFindingSchema,
  type ProposedFinding,
} from '../../../domain/research/investigation/proposal.js'
import { count } from '../../../domain/text.js'
import { withoutSecretsIn } from '../../secrets.js'
import type { Investigation } from './investigation.js'
import { defineResearchTool } from './tool.js'

/** Each finding costs the judge's time, and room in the ledger. */
const MAX_FINDINGS = 40

/** Logs the findings that pass the rules, and returns what is wrong with each of the others. */
export async function recordFindings(
  findings: ProposedFinding[],
  { log, setup: { task }, library, context }: Investigation,
): Promise<string[]> {
  const { checkedFinding } = await import('../../../domain/research/investigation/record.js')
  const sources = await Promise.all(log.passages.map(({ sourceId }) => library.document(sourceId)))
  const known = {
    task,
    passages: log.passages,
    documents: new Map(sources.map((source) => [source.id, source])),
  }
  const limit = MAX_FINDINGS + task.questions.length

  return findings.flatMap((proposed, index) => {
    const redacted = withoutSecretsIn(proposed, context.redact)
    const result =
      log.findings.length < limit
        ? checkedFinding(redacted, known)
        : `A task records at most ${limit} findings.`
    if (typeof result === 'string') {
      addOnce(log.refused, { claim: redacted.claim.slice(0, 300).toWellFormed(), reason: result })
      return `Finding ${index + 1} was refused. ${result}`
    }
    addFinding(log.findings, result)
    return []
  })
}

export const recordTool = defineResearchTool({
  name: '__record__',
  description:
    'Record findings: each is a claim with the quote that states it. A lead, with question 0, is a fact that answers no question but tells later research where to look.',
  parameters: z.object({ findings: z.array(proposedFindingSchema).min(1).max(MAX_FINDINGS) }),
  summarize: ({ findings }) =>
    Array.isArray(findings) ? `record ${count(findings.length, 'finding')}` : undefined,
  async run({ findings }, investigation) {
    const problems = await recordFindings(findings, investigation)
    const { log, setup } = investigation
    const open = setup.task.questions.flatMap((question, index) =>
      log.findings.some((found) => found.question === question) ? [] : [index + 1],
    )
    const next =
      open.length > 0
        ? `Still unanswered: question ${open.join(', ')}.`
        : 'Every question has a finding. If you have nothing to add, reply with no call.'
    const recorded = `Recorded ${findings.length - problems.length} of ${findings.length}.`
    return { text: [recorded, ...problems, next].join('\n'), isError: problems.length > 0 }
  },
})
