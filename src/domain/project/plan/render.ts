import { graphText } from './draw.js'
import { oneLine } from '../../text.js'
import { fenced } from '../markdown.js'
import { asCell } from './markdown.js'
import type { PhaseStatus, SessionStatus } from './model.js'
import { readPlan } from './read.js'
import { allFinished, countsOf, phaseStatusOf } from './statuses.js'

export interface PlanContent {
  goal: string
  /** Set if `goal` is only its start. */
  wholeGoal?: string
  /** The project's own check. */
  verify?: string
  created: string
  overview: string
  phases: {
    id: string
    name: string
    purpose: string
    /** Only `archived` is used. Any other status is derived from the sessions. */
    status?: PhaseStatus
    sessions: { name: string; status: SessionStatus; dependsOn: string[] }[]
  }[]
  openQuestions: string[]
  notes: string[]
}

/** Does not validate: pass the result to `readPlan` to find its errors. */
export function renderPlan(content: PlanContent): string {
  const sessions = content.phases.flatMap((phase) => phase.sessions)
  const { total, completed, blocked, remaining } = countsOf(sessions)
  const body = `# Plan: ${oneLine(content.goal)}

Created: ${oneLine(content.created)}
Status: ${allFinished(sessions) ? 'completed' : 'active'}

${codeSection('Goal', content.wholeGoal, 'text')}## Overview
${escapeLine(content.overview)}

${codeSection('Verify', content.verify, 'sh')}## Progress
- Total sessions: ${total}
- Completed: ${completed}
- Blocked: ${blocked}
- Remaining: ${remaining}

## Phases

${content.phases.map(renderPhase).join('\n\n')}`

  return `${body}

## Dependencies Graph

\`\`\`
${graphText(readPlan(body))}
\`\`\`

## Open Questions
${list(content.openQuestions)}

## Notes
${list(content.notes)}
`
}

const codeSection = (title: string, code: string | undefined, language: string): string =>
  code?.trim() ? `## ${title}\n\n${fenced(code, language)}\n\n` : ''

function renderPhase({ id, name, purpose, status, sessions }: PlanContent['phases'][number]): string {
  const rows = sessions.map(
    (session, index) =>
      `| ${index + 1} | ${asCell(session.name)} | ${session.status} | ${session.dependsOn.map(asCell).join(', ') || 'none'} |`,
  )
  return `### Phase ${id.replace(/[^\w.-]+/g, '-')}: ${oneLine(name)}
Status: ${status === 'archived' && allFinished(sessions) ? status : phaseStatusOf(sessions)}
${escapeLine(purpose)}

Sessions:
| # | Session | Status | Depends On |
|---|---------|--------|------------|
${rows.join('\n')}`
}

/** Makes one line that cannot be parsed as a heading, a fence, a comment or a table row. */
const escapeLine = (text: string) =>
  oneLine(text)
    .replace(/\||<(?=!--)/g, '\\$&')
    .replace(/^(?:[#<>=-]|\*\*|```|~~~)/, '\\$&')

const list = (items: string[]) =>
  (items.length > 0 ? items : ['None']).map((item) => `- ${escapeLine(item)}`).join('\n')
