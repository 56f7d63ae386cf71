import type { RunResult } from '../../client/index.js'
import { usageText } from '../../domain/run/describe.js'
import { agentLink } from './links.js'

const TASK_MARKS = { pending: '○', in_progress: '◐', completed: '✓', deleted: '✗' }

/** The agent's task list, and each agent with what it has spent. */
export function Side({ run: { runId, tasks, usageByAgent } }: { run: RunResult }) {
  const agents = Object.entries(usageByAgent)
  if (tasks.length === 0 && agents.length < 2) return null
  return (
    <div class="stack run-side">
      {tasks.length > 0 && (
        <section class="card stack tight">
          <h2>Tasks</h2>
          <ul class="plain-list stack tight">
            {tasks.map(({ id, subject, status }) => (
              <li key={id} class="task">
                <span class="mark" role="img" aria-label={status.replace('_', ' ')}>
                  {TASK_MARKS[status]}
                </span>
                {subject}
              </li>
            ))}
          </ul>
        </section>
      )}
      {agents.length > 1 && (
        <section class="card stack tight">
          <h2>Agents</h2>
          <ul class="plain-list stack tight">
            {agents.map(([path, usage]) => (
              <li key={path}>
                <a href={agentLink(runId, path)}>{path}</a>
                <p class="muted">{usageText(usage)}</p>
              </li>
            ))}
          </ul>
        </section>
      )}
    </div>
  )
}
