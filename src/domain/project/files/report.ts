/** A session's report.md. The agent writes the narrative; Waggle adds the status and the check's result. */
import type { Unlanded } from '../../checks/unlanded.js'
import { paragraphs, plainText, shortList } from '../../text.js'
import {
  asPhrase,
  asProse,
  bullets,
  fenced,
  linesOf,
  sectionText,
  setSection,
  titleKey,
} from '../markdown.js'
import { objectionIn } from '../../checks/remarks.js'

const TITLES = {
  done: 'What Was Done',
  decisions: 'Decisions Made',
  discovered: 'Discovered',
  blockers: 'Blockers',
  nextSteps: 'Next Steps',
}
type ReportField = keyof typeof TITLES
const FIELDS = Object.keys(TITLES) as ReportField[]

type ReportSections = Partial<Record<ReportField, string>>

export interface SessionReport extends ReportSections {
  name: string
  status: string
  objective?: string
  /** Absent if no check ran. */
  check?: { command: string; exitCode?: number; output?: string }
  remarks?: string[]
  files?: string[]
  /** The ignored files that it changed, and where they are kept. */
  overlay?: Unlanded & { folder: string }
  /** The folder that keeps unmerged work. */
  folder?: string
}

const MAX_FILES = 200

const fieldForTitle = (title: string): ReportField | undefined =>
  FIELDS.find((field) => [titleKey(TITLES[field]), titleKey(field)].includes(titleKey(title)))

/** Splits an agent's last reply by its headings or labels. Unlabelled text goes under "What Was Done". */
export function parseReportSections(reply: string): ReportSections {
  const found = new Map<ReportField, string[]>()
  let field: ReportField = 'done'
  for (const { text, kind } of linesOf(plainText(reply))) {
    const [, label = text, rest = ''] = /^([^:]{1,40}):[*_]*(.*)$/.exec(text) ?? []
    const isLabel = kind === 'heading' || (kind === 'text' && /^(\*\*|__|\p{L}[^:]*:)/u.test(text))
    const named = isLabel ? fieldForTitle(label) : undefined
    field = named ?? field
    const lines = found.get(field) ?? []
    if (kind !== 'underline') lines.push(named ? rest : text)
    found.set(field, lines)
  }
  const texts = [...found].map(([name, lines]): [ReportField, string] => [name, lines.join('\n').trim()])
  return Object.fromEntries(texts.filter(([, text]) => text))
}

function describeCheck({ command, exitCode, output }: NonNullable<SessionReport['check']>): string {
  const verdict = exitCode === undefined ? 'It gave no exit code.' : `It exited with code ${exitCode}.`
  return paragraphs(fenced(command, 'sh'), verdict, output?.trim() && fenced(output, 'text'))
}

const describeFiles = (files: string[]): string => fenced(shortList(files, '\n', MAX_FILES), 'text')

export function renderReport(report: SessionReport): string {
  const { name, status, objective = '', check, remarks = [], files = [], overlay, folder } = report
  const section = (title: string, body: string) => `## ${title}\n\n${body || 'None.'}`
  return `${paragraphs(
    `# Report: ${asPhrase(name)}`,
    section('Status', asPhrase(status)),
    section('Objective', asProse(objective)),
    ...FIELDS.map((field) => section(TITLES[field], asProse(report[field] ?? ''))),
    section('Check', check ? describeCheck(check) : 'No check ran, so this work is unverified.'),
    remarks.length > 0 && section('Remarks', bullets(remarks)),
    files.length > 0 && section('Files Changed', describeFiles(files)),
    overlay &&
      section(
        'Ignored Files',
        paragraphs(
          `Not landed, and kept in ${asPhrase(overlay.folder)}`,
          describeFiles([...overlay.packages, ...overlay.files]),
        ),
      ),
    folder && section('Unmerged Work', `Kept in ${asPhrase(folder)}`),
  )}\n`
}

export const remarksIn = (report: string): string[] =>
  (sectionText(report, 'Remarks') ?? '').split('\n').flatMap((line) => /^- (.+)/.exec(line)?.[1] ?? [])

export function withRemarks(report: string, change: (remarks: string[]) => string[]): string {
  const old = remarksIn(report)
  const remarks = [...new Set(change(old))]
  return old.length + remarks.length === 0
    ? report
    : setSection(report, 'Remarks', bullets(remarks) || 'None.')
}

export const withRepair = (
  report: string,
  repair: { reply: string; files: string[]; remarks: string[] },
): string =>
  withRemarks(
    setSection(report, 'Repair', paragraphs(asProse(repair.reply), describeFiles(repair.files))),
    (old) => [...old, ...repair.remarks],
  )

export function withFinalCheck(
  report: string,
  check: NonNullable<SessionReport['check']>,
  remarks: string[],
): string {
  const objection = objectionIn(remarks)
  const status = objection ? `completed (${objection})` : 'completed'
  return withRemarks(
    setSection(setSection(report, 'Status', status), 'Check', describeCheck(check)),
    () => remarks,
  )
}

/** Reads the lines that Waggle writes, so a row that a person completed is unverified until a run has checked it. */
export function verdictIn(report: string): 'verified' | 'unverified' | 'failing' {
  const passed = /^It exited with code (\d+)\.$/m.exec(sectionText(report, 'Check') ?? '')?.[1] === '0'
  return objectionIn(remarksIn(report)) ?? (passed ? 'verified' : 'unverified')
}
