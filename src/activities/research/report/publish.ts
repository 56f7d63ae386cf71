import { join } from 'node:path'
import { messageOf, StepError } from '../../../domain/errors.js'
import { UNWRITTEN_REPORT_GAP } from '../../../domain/research/ledger/interim.js'
import { isJudged } from '../../../domain/research/report/drafts.js'
import { terminalSummary } from '../../../domain/research/report/terminal.js'
import type { Step } from '../../step/context.js'
import {
  basisOf,
  completeLabels,
  itemAt,
  keptSections,
  labelsEntry,
  readDraft,
  readReportInput,
  writtenEntry,
  type Head,
  type WrittenSection,
} from './stored.js'

interface PublishReport {
  dir: string
  pass: number
  at: string
  sections: WrittenSection[]
  summary?: Head
  labels?: Head
  wasCut?: boolean
}

export async function publishReport(given: PublishReport, step: Step) {
  const [{ composeReport }, { publish }] = await Promise.all([
    import('../../../domain/research/report/compose.js'),
    import('../../../adapters/research/report/publish.js'),
  ])
  const input = await readReportInput(given.pass, step)
  if (given.wasCut) input.gaps.unshift(UNWRITTEN_REPORT_GAP)
  const sections = keptSections(input)
  for (const { item, head } of given.sections)
    sections.set(itemAt(input, item).id, await readDraft(head, step))
  const summary = given.summary === undefined ? undefined : await readDraft(given.summary, step)
  const labels =
    given.labels === undefined ? input.written?.labels : await labelsEntry(given.labels, step).require()
  const report = composeReport(
    input,
    { sections, summary, labels: labels && completeLabels(labels) },
    given.at,
    join(given.dir, 'output'),
  )

  const paths = await publish(report, input, given).catch((error: unknown) => {
    throw new StepError('output', `The report cannot be written (${messageOf(error)}). Fix that, and resume.`)
  })
  await writtenEntry(given.pass, step).write({
    sections: input.brief.scope_items.flatMap((item) => {
      const draft = sections.get(item.id)
      return draft ? [{ id: item.id, basis: basisOf(item, input), draft }] : []
    }),
    cited: report.cited,
    labels,
    hasUnjudged: ![...sections.values(), ...(summary ? [summary] : [])].every(isJudged),
  })
  return { ...paths, summary: terminalSummary(report) }
}
