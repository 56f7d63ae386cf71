import type { z } from 'zod'
import { hashOf } from '../../../adapters/hash.js'
import { researchData } from '../../../adapters/research/data.js'
import { messageOf, StepError } from '../../../domain/errors.js'
import { dossierKey, dossierSchema, type ReportInput } from '../../../domain/research/report/input.js'
import { UNWRITTEN } from '../../../domain/research/ledger/interim.js'
import { findingsOf, mergeFindings } from '../../../domain/research/report/aggregate.js'
import { composeReport } from '../../../domain/research/report/compose.js'
import {
  checkDraft,
  draftSchema,
  fullerDraft,
  sectionReplySchema,
  summaryReplySchema,
  type Draft,
  type DraftReply,
} from '../../../domain/research/report/drafts.js'
import { builtInLabels, checkLabels, ENGLISH, labelsSchema } from '../../../domain/research/report/labels.js'
import {
  labelsAssignment,
  sectionAssignment,
  summaryAssignment,
  type Assignment,
} from '../../../domain/research/report/prompts.js'
import { terminalSummary } from '../../../domain/research/report/terminal.js'
import type { Proposed, Repair } from '../../../domain/run/proposals.js'
import type { Step } from '../../step/context.js'
import { promptBudget, propose } from '../../shared/propose.js'
import { aggregateSoFar } from './interim.js'

export interface Try {
  pass: number
  repair?: Repair
}

/** Text stays in the store: a proposal's value is the head under which the part that passed is kept. */
type Head = string

/** `item` is a place in the brief's scope, since an id may be any text. */
export interface Section {
  item: number
  head: Head
}

const stored = ({ store, uid }: Step) => researchData(store, uid)
const draftAt = (head: Head, step: Step) => stored(step).entry(`drafts/${head}`, draftSchema)
const labelsAt = (head: Head, step: Step) => stored(step).entry(`labels/${head}`, labelsSchema)

async function readDossier(pass: number, step: Step): Promise<ReportInput> {
  const dossier = await stored(step).entry(dossierKey(pass), dossierSchema).require()
  return { ...dossier, findings: mergeFindings(dossier.findings) }
}

function itemAt({ brief }: ReportInput, place: number) {
  const item = brief.scope_items[place]
  if (!item) throw new Error(`The brief has no scope item ${place + 1}.`)
  return item
}

/** A stored reply is found by its path, and one that was written from fewer findings must not be. */
const pathOf = (name: string, { interim }: ReportInput, { prompt }: Assignment): string =>
  interim ? `${name}-interim-${hashOf(prompt).slice(0, 8)}` : name

/** There is always a value, if only an empty draft: quotes can stand in for text, so the run need not park. */
async function proposeDraft(
  { offered, ...proposal }: Assignment & { path: string; repair?: Repair; schema: z.ZodType<DraftReply> },
  step: Step,
): Promise<Proposed<Head>> {
  const { head, value, faults: misread } = await propose({ ...proposal, purpose: 'report' }, step)
  const checked = checkDraft(value ?? { sentences: [] }, offered)
  const faults = value ? checked.faults : misread
  const earlier =
    faults.length > 0 && proposal.repair && (await draftAt(proposal.repair.head, step).require())
  const { sentences, disagreements }: Draft = earlier ? fullerDraft(earlier, checked.draft) : checked.draft
  const redacted = <Said extends { text: string }>(said: Said) => ({ ...said, text: step.redact(said.text) })
  await draftAt(head, step).write({
    sentences: sentences.map(redacted),
    disagreements: disagreements.map(redacted),
  })
  return { head, value: head, faults: faults.slice(0, 10).map(step.redact) }
}

/** What a model is to write. */
export async function outlineReport({ pass }: { pass: number }, step: Step) {
  const { brief, findings, extractive } = await readDossier(pass, step)
  if (extractive) return { sections: [], needsLabels: false }
  return {
    sections: brief.scope_items.flatMap((item, place) =>
      findingsOf(item, findings).length > 0 ? [{ item: place, id: item.id }] : [],
    ),
    needsLabels: builtInLabels(brief.language) === undefined,
  }
}

export async function writeSection({ pass, item, repair }: Try & { item: number }, step: Step) {
  const dossier = await readDossier(pass, step)
  const assignment = sectionAssignment(dossier, itemAt(dossier, item), promptBudget(step, 'report'))
  const path = pathOf(`report-${pass}/section-${item + 1}`, dossier, assignment)
  return proposeDraft({ ...assignment, path, repair, schema: sectionReplySchema }, step)
}

export async function writeSummary({ pass, sections, repair }: Try & { sections: Section[] }, step: Step) {
  const drafts = await Promise.all(sections.map(({ head }) => draftAt(head, step).require()))
  const dossier = await readDossier(pass, step)
  const assignment = summaryAssignment(dossier, drafts, promptBudget(step, 'report'))
  const path = pathOf(`report-${pass}/summary`, dossier, assignment)
  return proposeDraft({ ...assignment, path, repair, schema: summaryReplySchema }, step)
}

export async function translateLabels({ pass, repair }: Try, step: Step): Promise<Proposed<Head>> {
  const { brief } = await readDossier(pass, step)
  const { head, value, faults } = await propose(
    {
      ...labelsAssignment(brief.language),
      path: `report-${pass}/labels`,
      purpose: 'report',
      repair,
      schema: labelsSchema,
    },
    step,
  )
  const earlier = repair ? await labelsAt(repair.head, step).require() : ENGLISH
  const checked = value ? checkLabels(value, earlier) : { labels: earlier, faults }
  await labelsAt(head, step).write(checked.labels)
  return { head, value: head, faults: checked.faults.slice(0, 10) }
}

export async function publishReport(
  input: {
    dir: string
    pass: number
    at: string
    sections: Section[]
    summary?: Head
    labels?: Head
    wasCut?: boolean
  },
  step: Step,
) {
  const dossier = await readDossier(input.pass, step)
  if (input.wasCut) dossier.gaps.unshift(UNWRITTEN)
  const sections = new Map<string, Draft>()
  for (const { item, head } of input.sections)
    sections.set(itemAt(dossier, item).id, await draftAt(head, step).require())
  const summary = input.summary === undefined ? undefined : await draftAt(input.summary, step).require()
  const labels = input.labels === undefined ? undefined : await labelsAt(input.labels, step).require()
  const report = composeReport(dossier, { sections, summary, labels }, input.at)
  // It would say that a model wrote the text.
  if (input.wasCut && sections.size === 0) report.method = ''

  const { publish } = await import('../../../adapters/research/report/publish.js')
  const paths = await publish(report, dossier, input).catch((error: unknown) => {
    throw new StepError(
      'output',
      `The report cannot be written (${messageOf(error)}). Mend that, and resume.`,
    )
  })
  return { ...paths, summary: terminalSummary(report) }
}
