/** The activities in which a model writes the report's parts, and they are checked. */
import type { z } from 'zod'
import { hashOf } from '../../../adapters/hash.js'
import { withoutSecretsIn } from '../../../adapters/secrets.js'
import { allCitable, countedFindingsOf } from '../../../domain/research/report/citable.js'
import {
  longerDraft,
  sectionReplySchema,
  summaryReplySchema,
  type DraftReply,
} from '../../../domain/research/report/drafts.js'
import type { ReportInput } from '../../../domain/research/report/input.js'
import { builtInLabels, checkLabels, ENGLISH, labelsSchema } from '../../../domain/research/report/labels.js'
import {
  labelsRequest,
  sectionRequest,
  summaryRequest,
  type WritingRequest,
} from '../../../domain/research/report/prompts.js'
import type { Proposed, Repair } from '../../../domain/run/proposals.js'
import { promptBudget, propose } from '../../shared/propose.js'
import type { Step } from '../../step/context.js'
import { queueClaims, verdictOn } from '../judge.js'
import {
  completeLabels,
  draftEntry,
  itemAt,
  keptSections,
  labelsEntry,
  readDraft,
  readReportInput,
  settledEntry,
  type Head,
  type WrittenSection,
} from './stored.js'

interface ReportAttempt {
  pass: number
  repair?: Repair
}

const MAX_PROBLEMS = 10

/** Loaded lazily, since the rules need the stemmers, which are large. */
const loadChecks = () => import('../../../domain/research/report/check-draft.js')

/** Replies are cached by path. An interim report gets its own paths, so that the final one does not reuse its text. */
const proposalPath = (name: string, { interim }: ReportInput, { prompt }: WritingRequest): string =>
  interim ? `${name}-interim-${hashOf(prompt).slice(0, 8)}` : name

/** Always returns a draft, even an empty one: the report can fall back to the findings, so the run need not park. */
async function proposeDraft(
  {
    offered,
    maxSentences,
    ...proposal
  }: WritingRequest & { path: string; repair?: Repair; schema: z.ZodType<DraftReply> },
  { brief }: ReportInput,
  step: Step,
): Promise<Proposed<Head> & { batches: string[] }> {
  const { checkByRules, claimsOf } = await loadChecks()
  const { head, value, faults } = await propose({ ...proposal, purpose: 'report' }, step)
  const reply = withoutSecretsIn(value ?? { sentences: [] }, step.redact)
  const context = { goal: brief.goal, citable: offered }
  const { draft, problems } = checkByRules(reply, context, maxSentences)
  await draftEntry(head, step).write(draft)
  const { batches } = await queueClaims(claimsOf(draft, context), step)
  return { head, value: head, faults: (value ? problems : faults).slice(0, MAX_PROBLEMS), batches }
}

/** Drops what the judge refused. If this try had faults, and the one before it kept more text, that one stands. */
export async function settleDraft(
  { pass, head, earlier, hadFaults }: { pass: number; head: Head; earlier?: Head; hadFaults: boolean },
  step: Step,
): Promise<{ faults: string[] }> {
  const { checkByVerdicts, claimsOf } = await loadChecks()
  const [input, given] = await Promise.all([readReportInput(pass, step), draftEntry(head, step).require()])
  const claims = claimsOf(given, { goal: input.brief.goal, citable: allCitable(input) })
  const { draft, problems } = checkByVerdicts(
    given,
    await Promise.all(claims.map((claim) => verdictOn(claim, step))),
  )
  const rival =
    earlier !== undefined && (hadFaults || problems.length > 0)
      ? await settledEntry(earlier, step).read()
      : undefined
  await settledEntry(head, step).write(rival ? longerDraft(rival, draft) : draft)
  return { faults: problems.slice(0, MAX_PROBLEMS) }
}

/** Lists the parts of the report that a model has to write. */
export async function outlineReport({ pass }: { pass: number }, step: Step) {
  const input = await readReportInput(pass, step)
  const { brief, findings, extractive, written } = input
  if (extractive) return { sections: [], needsLabels: false }
  const kept = keptSections(input)
  return {
    sections: brief.scope_items.flatMap((item, index) =>
      countedFindingsOf(item, findings).length > 0 && !kept.has(item.id)
        ? [{ item: index, id: item.id }]
        : [],
    ),
    hasKeptSections: kept.size > 0,
    needsLabels: builtInLabels(brief.language) === undefined && written?.labels === undefined,
  }
}

export async function writeSection({ pass, item, repair }: ReportAttempt & { item: number }, step: Step) {
  const input = await readReportInput(pass, step)
  const request = sectionRequest(input, itemAt(input, item), await promptBudget(step, 'report'))
  const path = proposalPath(`report-${pass}/section-${item + 1}`, input, request)
  return proposeDraft({ ...request, path, repair, schema: sectionReplySchema }, input, step)
}

export async function writeSummary(
  { pass, sections, repair }: ReportAttempt & { sections: WrittenSection[] },
  step: Step,
) {
  const drafts = await Promise.all(sections.map(({ head }) => readDraft(head, step)))
  const input = await readReportInput(pass, step)
  const request = summaryRequest(
    input,
    [...keptSections(input).values(), ...drafts],
    await promptBudget(step, 'report'),
  )
  const path = proposalPath(`report-${pass}/summary`, input, request)
  return proposeDraft({ ...request, path, repair, schema: summaryReplySchema }, input, step)
}

export async function translateLabels({ pass, repair }: ReportAttempt, step: Step): Promise<Proposed<Head>> {
  const { brief } = await readReportInput(pass, step)
  const path = `report-${pass}/labels`
  const { head, value, faults } = await propose(
    { ...labelsRequest(brief.language), path, purpose: 'report', repair, schema: labelsSchema },
    step,
  )
  const earlier = repair ? completeLabels(await labelsEntry(repair.head, step).require()) : ENGLISH
  const checked = value ? checkLabels(value, earlier) : { labels: earlier, problems: faults }
  await labelsEntry(head, step).write(checked.labels)
  return { head, value: head, faults: checked.problems.slice(0, MAX_PROBLEMS) }
}
