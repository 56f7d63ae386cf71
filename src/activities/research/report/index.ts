import type { z } from 'zod'
import { hashOf } from '../../../adapters/hash.js'
import { researchData } from '../../../adapters/research/data.js'
import { messageOf, StepError } from '../../../domain/errors.js'
import { reportInputKey, reportInputSchema, type ReportInput } from '../../../domain/research/report/input.js'
import { UNWRITTEN_REPORT_GAP } from '../../../domain/research/ledger/interim.js'
import { findingsOf, mergeFindings } from '../../../domain/research/report/aggregate.js'
import { composeReport } from '../../../domain/research/report/compose.js'
import {
  checkDraft,
  draftSchema,
  longerDraft,
  sectionReplySchema,
  summaryReplySchema,
  type ReportDraft,
  type DraftReply,
} from '../../../domain/research/report/drafts.js'
import { builtInLabels, checkLabels, ENGLISH, labelsSchema } from '../../../domain/research/report/labels.js'
import {
  labelsRequest,
  sectionRequest,
  summaryRequest,
  type WritingRequest,
} from '../../../domain/research/report/prompts.js'
import { terminalSummary } from '../../../domain/research/report/terminal.js'
import type { Proposed, Repair } from '../../../domain/run/proposals.js'
import type { Step } from '../../step/context.js'
import { promptBudget, propose } from '../../shared/propose.js'

interface ReportAttempt {
  pass: number
  repair?: Repair
}

/** A transcript node's key. Text stays out of the history: the validated part of a reply is stored under this key. */
type Head = string

/** `item` is an index into the brief's scope items, since an id may be any text. */
export interface WrittenSection {
  item: number
  head: Head
}

const dataOf = ({ store, uid }: Step) => researchData(store, uid)
const draftEntry = (head: Head, step: Step) => dataOf(step).entry(`drafts/${head}`, draftSchema)
const labelsEntry = (head: Head, step: Step) => dataOf(step).entry(`labels/${head}`, labelsSchema)

async function readReportInput(pass: number, step: Step): Promise<ReportInput> {
  const reportInput = await dataOf(step).entry(reportInputKey(pass), reportInputSchema).require()
  return { ...reportInput, findings: mergeFindings(reportInput.findings) }
}

function itemAt({ brief }: ReportInput, index: number) {
  const item = brief.scope_items[index]
  if (!item) throw new Error(`The brief has no scope item ${index + 1}.`)
  return item
}

/**
 * Replies are cached by path. An interim report gets its own paths, so that the final one does not reuse
 * its text.
 */
const proposalPath = (name: string, { interim }: ReportInput, { prompt }: WritingRequest): string =>
  interim ? `${name}-interim-${hashOf(prompt).slice(0, 8)}` : name

/** Always returns a draft, even an empty one: the report can fall back to quotes, so the run need not park. */
async function proposeDraft(
  { offered, ...proposal }: WritingRequest & { path: string; repair?: Repair; schema: z.ZodType<DraftReply> },
  step: Step,
): Promise<Proposed<Head>> {
  const { head, value, faults: parseErrors } = await propose({ ...proposal, purpose: 'report' }, step)
  const checked = checkDraft(value ?? { sentences: [] }, offered)
  const faults = value ? checked.problems : parseErrors
  const earlier =
    faults.length > 0 && proposal.repair && (await draftEntry(proposal.repair.head, step).require())
  const { sentences, disagreements }: ReportDraft = earlier
    ? longerDraft(earlier, checked.draft)
    : checked.draft
  const redacted = <Item extends { text: string }>(item: Item) => ({ ...item, text: step.redact(item.text) })
  await draftEntry(head, step).write({
    sentences: sentences.map(redacted),
    disagreements: disagreements.map(redacted),
  })
  return { head, value: head, faults: faults.slice(0, 10).map(step.redact) }
}

/** Lists the parts of the report that a model has to write. */
export async function outlineReport({ pass }: { pass: number }, step: Step) {
  const { brief, findings, extractive } = await readReportInput(pass, step)
  if (extractive) return { sections: [], needsLabels: false }
  return {
    sections: brief.scope_items.flatMap((item, index) =>
      findingsOf(item, findings).length > 0 ? [{ item: index, id: item.id }] : [],
    ),
    needsLabels: builtInLabels(brief.language) === undefined,
  }
}

export async function writeSection({ pass, item, repair }: ReportAttempt & { item: number }, step: Step) {
  const reportInput = await readReportInput(pass, step)
  const request = sectionRequest(reportInput, itemAt(reportInput, item), promptBudget(step, 'report'))
  const path = proposalPath(`report-${pass}/section-${item + 1}`, reportInput, request)
  return proposeDraft({ ...request, path, repair, schema: sectionReplySchema }, step)
}

export async function writeSummary(
  { pass, sections, repair }: ReportAttempt & { sections: WrittenSection[] },
  step: Step,
) {
  const drafts = await Promise.all(sections.map(({ head }) => draftEntry(head, step).require()))
  const reportInput = await readReportInput(pass, step)
  const request = summaryRequest(reportInput, drafts, promptBudget(step, 'report'))
  const path = proposalPath(`report-${pass}/summary`, reportInput, request)
  return proposeDraft({ ...request, path, repair, schema: summaryReplySchema }, step)
}

export async function translateLabels({ pass, repair }: ReportAttempt, step: Step): Promise<Proposed<Head>> {
  const { brief } = await readReportInput(pass, step)
  const { head, value, faults } = await propose(
    {
      ...labelsRequest(brief.language),
      path: `report-${pass}/labels`,
      purpose: 'report',
      repair,
      schema: labelsSchema,
    },
    step,
  )
  const earlier = repair ? await labelsEntry(repair.head, step).require() : ENGLISH
  const checked = value ? checkLabels(value, earlier) : { labels: earlier, problems: faults }
  await labelsEntry(head, step).write(checked.labels)
  return { head, value: head, faults: checked.problems.slice(0, 10) }
}

export async function publishReport(
  input: {
    dir: string
    pass: number
    at: string
    sections: WrittenSection[]
    summary?: Head
    labels?: Head
    wasCut?: boolean
  },
  step: Step,
) {
  const reportInput = await readReportInput(input.pass, step)
  if (input.wasCut) reportInput.gaps.unshift(UNWRITTEN_REPORT_GAP)
  const sections = new Map<string, ReportDraft>()
  for (const { item, head } of input.sections)
    sections.set(itemAt(reportInput, item).id, await draftEntry(head, step).require())
  const summary = input.summary === undefined ? undefined : await draftEntry(input.summary, step).require()
  const labels = input.labels === undefined ? undefined : await labelsEntry(input.labels, step).require()
  const report = composeReport(reportInput, { sections, summary, labels }, input.at)
  // The method line says that a model wrote the text, which is untrue here.
  if (input.wasCut && sections.size === 0) report.method = ''

  const { publish } = await import('../../../adapters/research/report/publish.js')
  const paths = await publish(report, reportInput, input).catch((error: unknown) => {
    throw new StepError('output', `The report cannot be written (${messageOf(error)}). Fix that, and resume.`)
  })
  return { ...paths, summary: terminalSummary(report) }
}
