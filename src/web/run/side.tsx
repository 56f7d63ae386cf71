import type { RunResult } from '../../client/index.js'
import { usageText } from '../../domain/run/describe.js'
import { agentLink } from './links.js'

const TASK_MARKS = { pending: '○', in_progress: '◐', completed: '✓', deleted: '✗' }

/** Each agent, session or research task, with what it has spent. */
export const Agents = ({ run: { runId, usageByAgent } }: { run: RunResult }) => (
  <ul class="plain-list stack tight">
    {Object.entries(usageByAgent).map(([path, usage]) => (
      <li key={path}>
        <a href={agentLink(runId, path)}>{path}</a>
        <p class="muted">{usageText(usage)}</p>
      </li>
    ))}
  </ul>
)

export function Side({ run }: { run: RunResult }) {
  const { tasks } = run
  const agents = Object.keys(run.usageByAgent)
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
          <Agents run={run} />
        </section>
      )}
    </div>
  )
}
