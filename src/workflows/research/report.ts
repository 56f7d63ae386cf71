import { patched } from '@temporalio/workflow'
import type { Activities } from '../../activities/index.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import { oneLine } from '../../domain/text.js'
import { repaired } from '../run/repair.js'
import { eachWithinBudget, FAIL_OVER_BUDGET, unlessOverBudget } from './budget.js'
import { judge, judgeFailed } from './judge.js'
import type { ResearchRun } from './research-run.js'

/** `batches` holds the claims of a draft that passed the rules. A run of 0.1.0 recorded none. */
type Attempt = (steps: Activities, repair?: Repair) => Promise<Proposed<string> & { batches?: string[] }>

/**
 * Writes the sections, then the summary, then the files. An extractive report has no sections to write.
 * `wasCut` means that the budget left a part unwritten, so its findings are quoted instead.
 */
export async function writeReport(
  research: ResearchRun,
): Promise<{ markdown: string; html: string; summary: string; wasCut?: true }> {
  const {
    run,
    ledgerRef: { dir },
    status: { pass },
  } = research
  const outline = await run.anywhere('Merge the findings').outlineReport({ pass })
  let wasCut: true | undefined
  let judgeFailure: string | undefined

  /** What the judge refuses goes back to the writer, with what the rules refused. */
  async function judged(
    { batches, ...draft }: Awaited<ReturnType<Attempt>>,
    repair?: Repair,
  ): Promise<Proposed<string>> {
    if (!batches || !patched('judge-report')) return draft
    const outcome = await judge(run, `report-${pass}`, { batches })
    wasCut ??= outcome.wasCut
    judgeFailure ??= outcome.failure
    const { faults } = await run
      .anywhere('Apply the verdicts')
      .settleDraft({ pass, head: draft.head, earlier: repair?.head, hadFaults: draft.faults.length > 0 })
    return { ...draft, faults: [...draft.faults, ...faults] }
  }

  async function write(what: string, summary: string, attempt: Attempt): Promise<string | undefined> {
    const steps = run.anywhere(summary, FAIL_OVER_BUDGET)
    const head = await unlessOverBudget(
      repaired(run, what, async (repair) => judged(await attempt(steps, repair), repair)),
    )
    if (head === undefined) wasCut = true
    return head
  }

  const [parts, labels] = await Promise.all([
    eachWithinBudget(run, outline.sections, async ({ item, id }) => {
      const head = await write('section', `Write section ${oneLine(id, 40)}`, (steps, repair) =>
        steps.writeSection({ pass, item, repair }),
      )
      return head === undefined ? [] : [{ item, head }]
    }),
    outline.needsLabels
      ? write('labels', 'Translate the labels', (steps, repair) => steps.translateLabels({ pass, repair }))
      : undefined,
  ])
  const sections = parts.flat()
  const summary =
    sections.length > 0 || outline.hasKeptSections
      ? await write('summary', 'Write the summary', (steps, repair) =>
          steps.writeSummary({ pass, sections, repair }),
        )
      : undefined

  if (judgeFailure !== undefined) run.notice(judgeFailed(research, judgeFailure))
  const at = new Date().toISOString()
  const written = { dir, pass, at, sections, summary, labels, wasCut }
  return { ...(await run.onHost('Publish the report').publishReport(written)), wasCut }
}
