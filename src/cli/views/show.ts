import type { FileChange, RunResult, StepRecord, ToolCallRecord } from '../../client/index.js'
import type { Task } from '../../domain/agent/tasks.js'
import type { SessionProgress } from '../../domain/project/progress.js'
import { editText, type EditedFile } from '../../domain/run/edits.js'
import { oneLine, paragraphs } from '../../domain/text.js'
import { clean, cleanAll } from './clean.js'
import { highlight } from './markdown.js'
import { filesChanged } from './outcome.js'
import { projectFacts, sessionLine } from './project.js'
import { researchFacts, researchTaskLine } from './research.js'
import { describeCaps, spendText, usageText, whoWorks } from '../../domain/run/describe.js'
import { nextBlock, outputBlock, planBlock, questionBlock, statusView } from './run.js'
import { bold, cyan, dim, factLines, green, indent, lines, red } from './style.js'

type Shown = RunResult & { steps?: StepRecord[]; files?: FileChange[]; edits?: EditedFile[] }

const TASK_MARK = { pending: dim('○'), in_progress: cyan('◐'), completed: green('✓'), deleted: dim('✗') }

const section = (title: string, ...body: (string | undefined)[]): string =>
  lines(...body) && `${bold(title)}\n${indent(lines(...body))}`

const taskLine = ({ id, subject, status }: Task): string => `${TASK_MARK[status]} ${id}. ${subject}`

const sessionBlock = (session: SessionProgress): string =>
  lines(
    sessionLine(session),
    ...session.remarks.map((remark) => `  ${remark}`),
    session.folder && dim(`  its work is in ${session.folder}`),
  )

function callLine({ summary, output, isError }: ToolCallRecord): string {
  if (output === undefined) return `${dim('○')} ${summary} ${dim('(no result yet)')}`
  const excerpt = oneLine(output, 100)
  return lines(`${isError ? red('✗') : green('✓')} ${summary}`, excerpt && dim(`  ${excerpt}`))
}

function stepBlock({ agent, at, model, usage, text, calls }: StepRecord, index: number): string {
  const body = lines(oneLine(text, 200), ...calls.map(callLine))
  const time = new Date(at).toLocaleTimeString('en-GB')
  return lines(
    `${index + 1}. ${agent} ${dim(`${time} (${model}, ${spendText(usage)})`)}`,
    body && indent(body, '   '),
  )
}

/** Empty for a single agent, whose usage is already in the status line. */
function usageLines(byAgent: RunResult['usageByAgent']): string[] {
  const rows = Object.entries(byAgent)
  const width = Math.max(...rows.map(([path]) => path.length))
  return rows.length > 1
    ? rows.map(([path, usage]) => `${clean(path).padEnd(width)}  ${usageText(usage)}`)
    : []
}

export function showView(shown: Shown): string {
  const run = cleanAll(shown)
  const facts = {
    Task: run.task,
    Follows: run.follows,
    Phase: run.phase,
    ...(run.research ? researchFacts(run.research) : { Workspace: run.workspace }),
    ...(run.project && projectFacts(run.project)),
    Host: run.host,
    ...whoWorks(run),
    Cap: describeCaps(run) || undefined,
    Started: new Date(run.startedAt).toLocaleString('sv-SE'),
    Page: run.page,
    History: run.url,
  }
  return paragraphs(
    lines(statusView(run), run.files && filesChanged(run.files), factLines(facts)),
    run.plan && planBlock(run.plan, run.kind),
    section('Edits', paragraphs(...(run.edits ?? []).map(editText))),
    section('Plan table', run.project?.table),
    section('Sessions of this run', ...(run.project?.sessions ?? []).map(sessionBlock)),
    section(
      'Tasks',
      ...run.tasks.map(taskLine),
      ...(run.research?.tasks ?? []).map((task) => researchTaskLine(task)),
    ),
    section('Usage', ...usageLines(run.usageByAgent)),
    section('Steps', ...(run.steps ?? []).map(stepBlock)),
    section(run.research ? 'Findings' : 'Response', highlight(run.response)),
    section('Output', outputBlock(shown)),
    section('Notices', ...run.notices),
    section('Last refusal', run.lastRefusal),
    ...run.questions.map(questionBlock),
    nextBlock(run),
  )
}
