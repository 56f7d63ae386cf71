/** What a plain run leaves behind: the files that it changed, and the tasks that it did not finish. */
import type { FileChange, RunResult } from '../../client/index.js'
import { count } from '../../domain/text.js'
import { clean } from './clean.js'
import { dim, lines, yellow } from './style.js'

const MAX_LISTED = 20

const indentedRows = (rows: string[]): string =>
  lines(
    ...rows.slice(0, MAX_LISTED).map((row) => `    ${clean(row).replaceAll('\n', ' ')}`),
    rows.length > MAX_LISTED && dim(`    and ${rows.length - MAX_LISTED} more`),
  )

export const filesChanged = (files: FileChange[]): string =>
  files.length === 0
    ? dim('  No file changed.')
    : lines(
        `  ${count(files.length, 'file')} changed:`,
        indentedRows(files.map(({ change, path }) => `${change.padEnd(8)} ${path}`)),
      )

export function tasksLeft({ tasks }: Pick<RunResult, 'tasks'>): string | undefined {
  const left = tasks.filter(({ status }) => status === 'pending' || status === 'in_progress')
  if (left.length === 0) return undefined
  return lines(
    yellow(`  ${count(left.length, 'task')} left:`),
    indentedRows(left.map(({ id, subject }) => `${id}. ${subject}`)),
  )
}
