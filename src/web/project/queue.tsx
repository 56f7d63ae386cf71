import type { ProjectOverview, RunResult } from '../../client/index.js'
import { queueText } from '../../domain/project/session/queue-order.js'
import { sessionLink } from './links.js'

export function Queue({ run, queue }: { run: RunResult; queue: ProjectOverview['queue'] }) {
  return (
    <section class="card stack tight" aria-labelledby="merge-queue">
      <h2 id="merge-queue">Merge queue</h2>
      {queue.length === 0 ? (
        <p class="muted">No change is being merged or checked.</p>
      ) : (
        <ol class="queue">
          {queue.map((entry, index) => (
            <li key={entry.key}>
              <a href={sessionLink(run.runId, entry.key)}>{entry.key}</a>{' '}
              <span class="muted">{queueText(entry, queue.slice(0, index))}</span>
            </li>
          ))}
        </ol>
      )}
    </section>
  )
}
