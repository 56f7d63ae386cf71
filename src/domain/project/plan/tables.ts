// Recognizes session tables and reads their rows.
import { cellsOf, fold, isRule, plain, type PlanLine, type Span } from './markdown.js'
import type { PlanProblems } from './model.js'

const COLUMNS = {
  number: /^(#|no\.?|nr\.?|number|id)$/,
  name: /^(sessions?|session-name|name|task)$/,
  status: /^(status|state)$/,
  needs: /^(depends(-?on)?|dependency|dependencies|deps|requires|needs|after|blocked-by|prerequisites?)$/,
}

type Column = keyof typeof COLUMNS

interface TableHeader {
  cells: Span[]
  /** The index of each column, or -1. */
  columns: Record<Column, number>
}

export interface TableRow {
  line: PlanLine
  header: TableHeader
  cells: Span[]
}

export function cellOf({ cells, header }: TableRow, column: Column): Span | undefined {
  const index = header.columns[column]
  return index < 0 ? undefined : cells[index]
}

export const cellText = (row: TableRow, column: Column): string =>
  plain(cellOf(row, column)?.text.trim() ?? '')

export function headerOf(cells: Span[]): TableHeader | undefined {
  const titles = cells.map(({ text }) => fold(plain(text.trim())))
  const find = (column: Column) => titles.findIndex((title) => COLUMNS[column].test(title))
  const session = titles.indexOf('session')
  const columns = {
    number: find('number'),
    name: session < 0 ? find('name') : session,
    status: find('status'),
    needs: find('needs'),
  }
  const knownColumns = [session, columns.status, columns.needs].filter((index) => index >= 0)
  return knownColumns.length >= 2 ? { cells, columns } : undefined
}

/** The session rows in these lines. Stops at `maxRows + 1`. Inside a phase, `phaseRows` has its rows so far. */
export function rowsOf(
  lines: PlanLine[],
  phaseRows: TableRow[] | undefined,
  maxRows: number,
  problems: PlanProblems,
): TableRow[] {
  const rows: TableRow[] = []
  let header: TableHeader | undefined
  let hiddenTable: PlanLine | undefined
  let previous = 0
  for (const [index, line] of lines.entries()) {
    const cells = cellsOf(line)
    const followsGap = line.number > previous + 1
    previous = line.number
    if (line.hidden) hiddenTable ??= headerOf(cells) && line
    if (line.hidden || line.text.trimStart().startsWith('<!--') || isRule(cells)) continue
    if (cells.length === 0) {
      // People put notes between rows. What follows is still a row if it has the table's shape.
      previous = 0
      continue
    }
    const next = lines[index + 1]
    const startsTable =
      next?.number === line.number + 1 && /^[\s|:]*[-–—=]{2}/.test(next.text) && isRule(cellsOf(next))
    const found = !header || startsTable || followsGap ? headerOf(cells) : undefined
    if (found) header = validateHeader(found, line.number, phaseRows !== undefined, problems)
    else if (startsTable && (followsGap || cells.length !== header?.cells.length)) header = undefined
    else if (!header || cells.every(({ text }) => text.trim() === '')) continue
    else if (followsGap && !line.text.trimStart().startsWith('|') && cells.length !== header.cells.length)
      previous = 0
    else if (rows.push({ line, header, cells }) > maxRows) break
  }
  if (hiddenTable && phaseRows?.length === 0 && rows.length === 0)
    problems.errors.push({
      line: hiddenTable.number,
      message:
        "This phase's only table is inside a code fence or a comment, where it is not read. Move it out, or delete it.",
    })
  return rows
}

function validateHeader(
  header: TableHeader,
  line: number,
  inPhase: boolean,
  problems: PlanProblems,
): TableHeader | undefined {
  const { name, status, needs } = header.columns
  if (!inPhase) return Math.min(name, status, needs) < 0 ? undefined : header
  if (name < 0 || status < 0) {
    problems.errors.push({
      line,
      message: `This table has no ${name < 0 ? 'Session' : 'Status'} column. Add one.`,
    })
    return undefined
  }
  if (needs < 0)
    problems.warnings.push({
      line,
      message: 'This table has no Depends On column, so its sessions wait for nothing.',
    })
  return header
}
