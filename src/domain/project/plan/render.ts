import { graphText } from './draw.js'
import { oneLine } from '../../text.js'
import { asCell } from './markdown.js'
import type { PhaseStatus, SessionStatus } from './model.js'
import { readPlan } from './read.js'
import { allFinished, countsOf, phaseStatusOf } from './statuses.js'

export interface PlanDraft {
  goal: string
  created: string
  overview: string
  phases: {
    id: string
    name: string
    purpose: string
    /** Only `archived` counts; any other status follows from the rows. */
    status?: PhaseStatus
    sessions: { name: string; status: SessionStatus; dependsOn: string[] }[]
  }[]
  openQuestions: string[]
  notes: string[]
}

/** A faulty draft is rendered as it is, for `readPlan` to name its faults. */
export function renderPlan(draft: PlanDraft): string {
  const sessions = draft.phases.flatMap((phase) => phase.sessions)
  const { total, completed, blocked, remaining } = countsOf(sessions)
  const body = `# Plan: ${oneLine(draft.goal)}

Created: ${oneLine(draft.created)}
Status: ${allFinished(sessions) ? 'completed' : 'active'}

## Overview
${prose(draft.overview)}

## Progress
- Total sessions: ${total}
- Completed: ${completed}
- Blocked: ${blocked}
- Remaining: ${remaining}

## Phases

${draft.phases.map(renderPhase).join('\n\n')}`

  return `${body}

## Dependencies Graph

\`\`\`
${graphText(readPlan(body))}
\`\`\`

## Open Questions
${list(draft.openQuestions)}

## Notes
${list(draft.notes)}
`
}

function renderPhase({ id, name, purpose, status, sessions }: PlanDraft['phases'][number]): string {
  const rows = sessions.map(
    (session, index) =>
      `| ${index + 1} | ${asCell(session.name)} | ${session.status} | ${session.dependsOn.map(asCell).join(', ') || 'none'} |`,
  )
  return `### Phase ${id.replace(/[^\w.-]+/g, '-')}: ${oneLine(name)}
Status: ${status === 'archived' && allFinished(sessions) ? status : phaseStatusOf(sessions)}
${prose(purpose)}

Sessions:
| # | Session | Status | Depends On |
|---|---------|--------|------------|
${rows.join('\n')}`
}

/** One line that cannot be taken for a heading, a fence, a comment or a row. */
const prose = (text: string) =>
  oneLine(text)
    .replace(/\||<(?=!--)/g, '\\$&')
    .replace(/^(?:[#<>=-]|\*\*|```|~~~)/, '\\$&')

const list = (items: string[]) =>
  (items.length > 0 ? items : ['None']).map((item) => `- ${prose(item)}`).join('\n')
