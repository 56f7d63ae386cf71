/** What the report's activities store for each other. Text stays out of the history, which holds only the keys. */
import { z } from 'zod'
import { hashOf } from '../../../adapters/hash.js'
import { researchData } from '../../../adapters/research/data.js'
import type { ScopeItem } from '../../../domain/research/brief/index.js'
import { findingsOf, mergeFindings } from '../../../domain/research/report/aggregate.js'
import { draftSchema, isJudged, type ReportDraft } from '../../../domain/research/report/drafts.js'
import {
  reportInputKey,
  reportInputSchema,
  writtenSchema,
  type ReportInput,
} from '../../../domain/research/report/input.js'
import { ENGLISH, type Labels } from '../../../domain/research/report/labels.js'
import type { Step } from '../../step/context.js'

/** The key of the model's reply. */
export type Head = string

/** `item` is an index into the brief's scope items, since an id may be any text. */
export interface WrittenSection {
  item: number
  head: Head
}

const dataOf = ({ store, uid }: Step) => researchData(store, uid)

/** The part of a reply that the rules passed, and the part of that which the judge did not refuse. */
export const draftEntry = (head: Head, step: Step) => dataOf(step).entry(`drafts/${head}`, draftSchema)
export const settledEntry = (head: Head, step: Step) =>
  dataOf(step).entry(`settled-drafts/${head}`, draftSchema)
export const labelsEntry = (head: Head, step: Step) =>
  dataOf(step).entry(`labels/${head}`, z.record(z.string(), z.string()))
export const writtenEntry = (pass: number, step: Step) => dataOf(step).entry(`written/${pass}`, writtenSchema)

export const readDraft = async (head: Head, step: Step): Promise<ReportDraft> =>
  (await settledEntry(head, step).read()) ?? draftEntry(head, step).require()

/** An earlier release translated fewer labels. */
export const completeLabels = (stored: Record<string, string>): Labels => ({ ...ENGLISH, ...stored })

export async function readReportInput(pass: number, step: Step): Promise<ReportInput> {
  const reportInput = await dataOf(step).entry(reportInputKey(pass), reportInputSchema).require()
  return { ...reportInput, findings: mergeFindings(reportInput.findings) }
}

export function itemAt({ brief }: ReportInput, index: number): ScopeItem {
  const item = brief.scope_items[index]
  if (!item) throw new Error(`The brief has no scope item ${index + 1}.`)
  return item
}

export const basisOf = (item: ScopeItem, { brief, findings }: ReportInput): string =>
  hashOf(
    JSON.stringify([
      brief.language,
      item.topic,
      item.questions,
      findingsOf(item, findings).map(({ id, claim, verdict }) => [id, claim, verdict]),
    ]),
  )

/** The earlier report's sections whose questions and findings have not changed, by scope item. One with unjudged text is written again. */
export function keptSections(input: ReportInput): Map<string, ReportDraft> {
  const kept = (input.written?.sections ?? []).filter(
    ({ id, basis, draft }) =>
      (input.extractive || isJudged(draft)) &&
      input.brief.scope_items.some((item) => item.id === id && basisOf(item, input) === basis),
  )
  return new Map(kept.map(({ id, draft }) => [id, draft]))
}
