/** A session's report.md. The agent gives the account; the status and the check's result are the engine's. */
import { paragraphs, plainText } from '../../text.js'
import { asPhrase, asProse, fenced, linesOf, titleKey } from '../markdown.js'

const TITLES = {
  done: 'What Was Done',
  decisions: 'Decisions Made',
  discovered: 'Discovered',
  blockers: 'Blockers',
  nextSteps: 'Next Steps',
}
type Part = keyof typeof TITLES
const PARTS = Object.keys(TITLES) as Part[]

export type ReportSections = Partial<Record<Part, string>>

export interface Report extends ReportSections {
  name: string
  status: string
  objective?: string
  /** Absent where no check ran. */
  check?: { command: string; exitCode?: number; output?: string }
  files?: string[]
  /** Where unmerged work is kept. */
  folder?: string
}

const MAX_FILES = 200

const partNamed = (title: string): Part | undefined =>
  PARTS.find((part) => [titleKey(TITLES[part]), titleKey(part)].includes(titleKey(title)))

/** An agent's last reply, sorted by the headings or labels that it used. Any other text is what was done. */
export function sectionsOf(reply: string): ReportSections {
  const found = new Map<Part, string[]>()
  let part: Part = 'done'
  for (const { text, kind } of linesOf(plainText(reply))) {
    const [, label = text, rest = ''] = /^([^:]{1,40}):[*_]*(.*)$/.exec(text) ?? []
    const isLabel = kind === 'heading' || (kind === 'text' && /^(\*\*|__|\p{L}[^:]*:)/u.test(text))
    const named = isLabel ? partNamed(label) : undefined
    part = named ?? part
    const lines = found.get(part) ?? []
    if (kind !== 'underline') lines.push(named ? rest : text)
    found.set(part, lines)
  }
  const texts = [...found].map(([name, lines]): [Part, string] => [name, lines.join('\n').trim()])
  return Object.fromEntries(texts.filter(([, text]) => text))
}

function describeCheck({ command, exitCode, output }: NonNullable<Report['check']>): string {
  const verdict = exitCode === undefined ? 'It gave no exit code.' : `It exited with code ${exitCode}.`
  return paragraphs(fenced(command, 'sh'), verdict, output?.trim() && fenced(output, 'text'))
}

function describeFiles(files: string[]): string {
  const more = files.length > MAX_FILES ? `\nand ${files.length - MAX_FILES} more` : ''
  return fenced(files.slice(0, MAX_FILES).join('\n') + more, 'text')
}

export function renderReport(report: Report): string {
  const { name, status, objective = '', check, files = [], folder } = report
  const section = (title: string, body: string) => `## ${title}\n\n${body || 'None.'}`
  return `${paragraphs(
    `# Report: ${asPhrase(name)}`,
    section('Status', asPhrase(status)),
    section('Objective', asProse(objective)),
    ...PARTS.map((part) => section(TITLES[part], asProse(report[part] ?? ''))),
    section('Check', check ? describeCheck(check) : 'No check ran, so this work is unverified.'),
    files.length > 0 && section('Files Changed', describeFiles(files)),
    folder && section('Unmerged Work', `Kept in ${asPhrase(folder)}`),
  )}\n`
}
