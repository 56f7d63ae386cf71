import { basename } from 'node:path'
import type { RunSummary } from '../../client/index.js'
import { oneLine } from '../../domain/text.js'
import { cleanAll } from './clean.js'
import { statusText } from '../../domain/run/describe.js'
import { STATUS_COLOUR } from './run.js'
import { dim, lines } from './style.js'

const HEADINGS = ['RUN', 'STATUS', 'STARTED', 'WORKSPACE', 'TASK']

function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000)
  if (minutes < 1) return 'just now'
  if (minutes < 60) return `${minutes} min ago`
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`
}

export function listView(views: RunSummary[], more: boolean): string {
  if (views.length === 0) return 'No runs yet. Start one with `waggle run "your task"`.'
  const runs = cleanAll(views)
  const rows = runs.map((run) => [
    run.runId,
    statusText(run),
    ago(run.startedAt),
    oneLine(basename(run.workspace ?? ''), 24),
  ])
  const widths = HEADINGS.slice(0, -1).map((heading, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), heading.length),
  )
  const pad = (cells: string[]) => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0))
  const taskWidth = (process.stdout.columns || 160) - widths.reduce((sum, width) => sum + width + 2, 0)
  return lines(
    dim(pad(HEADINGS).join('  ')),
    ...runs.map(({ status, verified, task }, index) =>
      pad([...(rows[index] ?? []), oneLine(task, Math.max(taskWidth, 20))])
        .map((cell, column) =>
          column === 1 ? STATUS_COLOUR[verified === false ? 'failed' : status](cell) : cell,
        )
        .join('  '),
    ),
    more && dim('There are more. Raise --limit to see them.'),
  )
}
