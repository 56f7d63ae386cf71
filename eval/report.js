// The two forms of output. Each prints a result as soon as it has it.
const LABELS = {
  solved: 'solved',
  stricter: 'verified, hidden check stricter',
  false_verified: 'false "verified"',
  unsolved: 'unsolved',
  error: 'error',
  skipped: 'skipped',
  not_run: 'not run',
}

const REASONS = {
  check_fails: 'The visible check fails in the folder.',
  check_changed: 'The visible check passes only because its files were changed.',
  session_check_fails: "A verified session's check fails in the folder.",
}

const FIGURES = ['turns', 'tokens in', 'tokens out', 'cost', 'seconds']

function figuresOf({ usage, seconds }) {
  if (!usage?.modelCalls) return ['-', '-', '-', '-', seconds ?? '-']
  const { modelCalls, inputTokens, outputTokens, cost } = usage
  return [modelCalls, inputTokens, outputTokens, cost === null ? 'unknown' : `$${cost.toFixed(4)}`, seconds]
}

const sessionsOf = ({ sessions, sessionsCompleted }) => `${sessionsCompleted} of ${sessions}`

function noteOn({ reason, remarked, project }) {
  const notes = [
    REASONS[reason] ?? reason,
    remarked !== undefined && (remarked ? 'Waggle remarked on it.' : 'Waggle made no remark on it.'),
    project &&
      (project.validPlan ? `(valid plan, ${sessionsOf(project)} sessions completed)` : '(no valid plan)'),
  ]
  return notes.filter(Boolean).join(' ').replaceAll('\n', ' ')
}

const columns = (widths, cells) =>
  cells
    .map((cell, index) => String(cell).padEnd(widths[index] ?? 0))
    .join('  ')
    .trimEnd()
const resultLine = (...cells) => columns([14, 10, 31, 5, 9, 10, 8, 7], cells)

function summaryLines({ model, tasks, projects, all }) {
  const cellsOf = (totals) => [
    totals.graded,
    ...Object.keys(LABELS).map((outcome) => totals[outcome]),
    ...figuresOf(totals),
  ]
  const totals = [tasks, projects, all].map(cellsOf)
  const rows = ['graded', ...Object.values(LABELS), ...FIGURES].map((label, index) => [
    label,
    ...totals.map((cells) => cells[index]),
  ])
  const planRows = [
    ['valid plans', '', projects.validPlans],
    ['sessions completed', '', sessionsOf(projects)],
  ]
  const table = [['', 'tasks', 'projects', 'all'], ...rows, ...(projects.total > 0 ? planRows : [])]
  return ['', `Model: ${model ?? 'none'}`, ...table.map((cells) => columns([31, 9, 9], cells))]
}

export const textReport = {
  begin: () => console.log(resultLine('task', 'language', 'outcome', ...FIGURES, 'note')),
  result(result) {
    const { task, language, outcome } = result
    console.log(resultLine(task, language, LABELS[outcome], ...figuresOf(result), noteOn(result)))
  },
  summary: (summary) => console.log(summaryLines(summary).join('\n')),
}

export const jsonReport = {
  begin() {},
  result: (result) => console.log(JSON.stringify({ type: 'result', ...result })),
  summary: (summary) => console.log(JSON.stringify({ type: 'summary', ...summary })),
}
