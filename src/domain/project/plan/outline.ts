// Locates the headings, fields and tables in a plan's text. read.ts interprets them.
import { cellsOf, fold, linesOf, plain, trimmed, type PlanLine, type Span } from './markdown.js'
import { MAX_SESSIONS, type SessionCounts, type PlanProblems } from './model.js'
import { headerOf, rowsOf, type TableRow } from './tables.js'

const COUNT_LABELS = new Map<string, keyof SessionCounts>([
  ['total-sessions', 'total'],
  ['total', 'total'],
  ['completed', 'completed'],
  ['blocked', 'blocked'],
  ['skipped', 'skipped'],
  ['remaining', 'remaining'],
])

/** The value in a line such as `Status: active`. */
export interface PlanField extends Span {
  line: number
}

export interface PlanSection {
  title: string
  level: number
  line: number
  status?: PlanField
  rows: TableRow[]
}

export interface PlanOutline extends PlanProblems {
  goal: string
  titleLine?: number
  status?: PlanField
  counts: Map<keyof SessionCounts, PlanField>
  phases: PlanSection[]
  tooLong: boolean
}

const isPhase = ({ title }: PlanSection) => /^[^\p{L}\p{N}]*phase(?!\p{L})/iu.test(title)

export function outlineOf(text: string): PlanOutline {
  const outline: PlanOutline = {
    goal: '',
    counts: new Map(),
    phases: [],
    tooLong: false,
    errors: [],
    warnings: [],
  }
  const { lines, unclosed = Infinity } = linesOf(text)
  if (lines.some((line) => line.number > unclosed && headerOf(cellsOf(line))))
    outline.errors.push({
      line: unclosed,
      message: 'This code fence or comment is never closed, and hides a table of sessions. Close it.',
    })
  const [top, ...sections] = sectionsOf(lines)
  const title =
    sections.find((part) => /^plan\b/i.test(plain(part.title))) ?? sections.find((part) => part.level === 1)
  outline.goal = title?.title.replace(/^plan\s*(?:[:–—-]|$)/i, '').trim() ?? ''

  outline.titleLine = title?.line

  const hasPhases = sections.some(isPhase)
  let phase: PlanSection | undefined
  let phasesLevel = Infinity
  let sessionsLeft = MAX_SESSIONS
  for (const section of [top, ...sections]) {
    const name = fold(plain(section.title))
    const isPreamble = section === top || section === title
    if (section.level <= phasesLevel) phasesLevel = name === 'phases' ? section.level : Infinity
    if (phase && section.level <= phase.level) phase = undefined
    if (isPhase(section)) outline.phases.push((phase = section))

    for (const line of section.lines) {
      const field = line.hidden ? undefined : fieldOf(line)
      if (!field) continue
      const count = COUNT_LABELS.get(field.name)
      if (field.name === 'status') (isPreamble ? outline : section).status ??= field.value
      else if (count && (isPreamble || name.includes('progress')) && !phase && !outline.counts.has(count))
        outline.counts.set(count, field.value)
    }

    const rows = rowsOf(section.lines, phase?.rows, sessionsLeft, outline)
    sessionsLeft -= rows.length
    if (sessionsLeft < 0) return { ...outline, tooLong: true }
    if (!rows[0]) continue
    if (phase) for (const row of rows) phase.rows.push(row)
    else if (!hasPhases || section.level > phasesLevel) outline.phases.push({ ...section, rows })
    else
      outline.warnings.push({
        line: rows[0].line.number,
        message:
          'This table is under no phase, so its sessions are not read. Put it under a heading such as "### Phase 2: Name".',
      })
  }
  return outline
}

type SectionWithLines = PlanSection & { lines: PlanLine[] }

/** What comes before the first heading, then each heading with its lines. */
function sectionsOf(lines: PlanLine[]): [SectionWithLines, ...SectionWithLines[]] {
  let section: SectionWithLines = { title: '', level: 0, line: 1, rows: [], lines: [] }
  const sections: [SectionWithLines, ...SectionWithLines[]] = [section]
  for (const line of lines) {
    const { heading } = line
    if (heading) sections.push((section = { ...heading, line: line.number, rows: [], lines: [] }))
    else section.lines.push(line)
  }
  return sections
}

function fieldOf({ text, start, number }: PlanLine): { name: string; value: PlanField } | undefined {
  const match = /^[\s*_+-]*([a-z][a-z *_]{0,20}):(?:[*_]+(?=\s))?/i.exec(text)
  if (!match?.[1]) return undefined
  const { length } = match[0]
  const value = trimmed({ text: text.slice(length), start: start + length })
  return { name: fold(match[1].replace(/[*_]/g, ' ').trim()), value: { ...value, line: number } }
}
