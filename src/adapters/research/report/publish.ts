import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { ReportInput } from '../../../domain/research/report/input.js'
import { dataTables } from '../../../domain/research/report/aggregate.js'
import type { ResearchReport } from '../../../domain/research/report/document.js'
import { faultPoint } from '../../fault-points.js'
import { createAtomically, unlessMissing, writeAtomically } from '../../fs/atomic.js'
import { requireWorkspace } from '../../workspace/folders.js'
import { renderCsv } from './csv.js'
import { renderHtml } from './html.js'
import { renderMarkdown } from './markdown.js'

/** Writes DIR/output, and is safe to retry. The nth continuation keeps the previous report as report-n. */
export async function publish(
  report: ResearchReport,
  { brief, findings }: ReportInput,
  { dir, pass }: { dir: string; pass: number },
): Promise<{ markdown: string; html: string }> {
  requireWorkspace(dir)
  const output = (name: string) => join(dir, 'output', name)

  async function replace(extension: string, content: string): Promise<string> {
    const path = output(`report.${extension}`)
    const earlier = pass > 0 ? await unlessMissing(readFile(path)) : undefined
    if (earlier !== undefined && !earlier.equals(Buffer.from(content)))
      await createAtomically(output(`report-${pass}.${extension}`), earlier)
    await writeAtomically(path, content)
    faultPoint('report.written', path)
    return path
  }

  await writeAtomically(output('findings.json'), `${JSON.stringify(findings, null, 2)}\n`)
  for (const table of dataTables(brief, findings)) await writeAtomically(output(table.file), renderCsv(table))
  return {
    html: await replace('html', renderHtml(report)),
    markdown: await replace('md', renderMarkdown(report)),
  }
}
