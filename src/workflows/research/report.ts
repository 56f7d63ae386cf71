import type { Activities } from '../../activities/index.js'
import type { WrittenSection } from '../../activities/research/report/index.js'
import { isCapped } from '../../domain/run/budget.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import { oneLine } from '../../domain/text.js'
import { repaired } from '../run/repair.js'
import type { Run } from '../run/run.js'
import { FAIL_OVER_BUDGET, unlessOverBudget } from './budget.js'

/** With a budget set, writes one part at a time, so that at most one call can overrun it. */
async function writeEach<Part>(run: Run, parts: Part[], write: (part: Part) => Promise<WrittenSection[]>) {
  if (!isCapped(run.settings)) return (await Promise.all(parts.map(write))).flat()
  const written: WrittenSection[] = []
  for (const part of parts) written.push(...(await write(part)))
  return written
}

/**
 * Writes the sections, then the summary, then the files. An extractive report has no sections to write.
 * `wasCut` means that the budget left a part unwritten, so its findings are quoted instead.
 */
export async function writeReport(
  run: Run,
  { dir, pass }: { dir: string; pass: number },
): Promise<{ markdown: string; html: string; summary: string; wasCut?: true }> {
  const outline = await run.anywhere('Merge the findings').outlineReport({ pass })
  let wasCut: true | undefined

  async function write(
    what: string,
    summary: string,
    attempt: (steps: Activities, repair?: Repair) => Promise<Proposed<string>>,
  ): Promise<string | undefined> {
    const steps = run.anywhere(summary, FAIL_OVER_BUDGET)
    const head = await unlessOverBudget(repaired(run, what, (repair) => attempt(steps, repair)))
    if (head === undefined) wasCut = true
    return head
  }

  const [sections, labels] = await Promise.all([
    writeEach(run, outline.sections, async ({ item, id }) => {
      const head = await write('section', `Write section ${oneLine(id, 40)}`, (steps, repair) =>
        steps.writeSection({ pass, item, repair }),
      )
      return head === undefined ? [] : [{ item, head }]
    }),
    outline.needsLabels
      ? write('labels', 'Translate the labels', (steps, repair) => steps.translateLabels({ pass, repair }))
      : undefined,
  ])
  const summary =
    sections.length > 0
      ? await write('summary', 'Write the summary', (steps, repair) =>
          steps.writeSummary({ pass, sections, repair }),
        )
      : undefined

  const at = new Date().toISOString()
  const written = { dir, pass, at, sections, summary, labels, wasCut }
  return { ...(await run.onHost('Publish the report').publishReport(written)), wasCut }
}
