/** Coverage against its target: now, after each round, and by question. */
import type { ResearchOverview, RunResult } from '../../client/index.js'
import type { ResearchProgress } from '../../domain/research/progress.js'
import { EXTRACTIVE_METHOD, measureName, roundText } from '../../domain/research/wording.js'
import { count } from '../../domain/text.js'
import { Badge, type Tone } from '../parts/badge.js'

interface Props {
  run: RunResult
  progress: ResearchProgress
  research: ResearchOverview
}

export function Summary({ progress }: Pick<Props, 'progress'>) {
  const { round, coverage, target, answered = 0, questions, extractive } = progress
  const facts = [
    `target ${target}%`,
    questions !== undefined && `${answered} of ${count(questions, 'question')}`,
    roundText(progress),
  ]
  return (
    <div role="status">
      {round > 0 && (
        <p>
          <strong>
            {measureName(progress)} {coverage}%
          </strong>{' '}
          · {facts.filter(Boolean).join(' · ')}
        </p>
      )}
      {extractive && <p class="muted">The method is {EXTRACTIVE_METHOD}.</p>}
    </div>
  )
}

function Rounds({ progress, research: { rounds, reason } }: Omit<Props, 'run'>) {
  const { target } = progress
  return (
    <section class="card stack tight" aria-labelledby="rounds">
      <div class="row spread">
        <h2 id="rounds">{measureName(progress)} by round</h2>
        {rounds.length > 0 && <span class="muted">The line marks the target, {target}%.</span>}
      </div>
      {rounds.length === 0 && <p class="muted">No round has ended.</p>}
      <ol class="plain-list rounds">
        {rounds.map(({ pass, round, overall }) => (
          <li>
            <span>{pass > 0 ? `Continuation ${pass}, round ${round}` : `Round ${round}`}</span>
            <span class="round-bar" style={{ '--target': `${target}%` }} aria-hidden="true">
              <progress max={100} value={overall} />
            </span>
            <span>{overall}%</span>
          </li>
        ))}
      </ol>
      {rounds.some(({ pass }) => pass > 0) && (
        <p class="muted">A continuation’s rounds measure only what it added or changed.</p>
      )}
      {reason && (
        <p class="muted">
          {progress.pass > 0 && `Continuation ${progress.pass}: `}
          {reason}
        </p>
      )}
    </section>
  )
}

const TASK_TONES: Record<ResearchProgress['tasks'][number]['status'], Tone> = {
  pending: 'neutral',
  running: 'active',
  completed: 'neutral',
  failed: 'bad',
}

function Tasks({ run, progress: { tasks } }: Omit<Props, 'research'>) {
  if (!run.open || tasks.length === 0) return null
  return (
    <section class="card stack tight" aria-labelledby="round-tasks">
      <h2 id="round-tasks">This round’s tasks</h2>
      <ul class="plain-list marked">
        {tasks.map(({ status, description }) => (
          <li>
            {status === 'running' && run.status === 'interrupted' ? (
              <Badge tone="waiting">stopped</Badge>
            ) : (
              <Badge tone={TASK_TONES[status]}>{status}</Badge>
            )}
            <span>{description}</span>
          </li>
        ))}
      </ul>
    </section>
  )
}

function Questions({ progress: { extractive }, research: { topics } }: Omit<Props, 'run'>) {
  // With no model, nothing has said that a passage answers its question.
  const covered = extractive ? <Badge tone="neutral">matched</Badge> : <Badge tone="good">covered</Badge>
  return (
    <section class="card stack" aria-labelledby="questions">
      <h2 id="questions">Questions</h2>
      {topics.map(({ topic, isResearched, questions }) => (
        <div class="stack tight">
          <h3>{topic}</h3>
          {!isResearched && <p class="muted">Left out at this depth, so coverage does not count it.</p>}
          <ul class="plain-list marked">
            {questions.map(({ question, isCovered }) => (
              <li>
                {isCovered ? covered : <Badge tone="waiting">open</Badge>}
                <span>{question}</span>
              </li>
            ))}
          </ul>
        </div>
      ))}
    </section>
  )
}

export const Coverage = (props: Props) => (
  <>
    <Rounds {...props} />
    <Tasks {...props} />
    <Questions {...props} />
  </>
)
