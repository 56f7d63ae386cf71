import { useState } from 'preact/hooks'
import type { ResearchOverview, RunResult } from '../../client/index.js'
import { post, runPath } from '../lib/api.js'
import { goTo } from '../lib/router.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { ErrorMessage } from '../parts/states.js'

export function Continue({ run, research }: { run: RunResult; research: ResearchOverview }) {
  const { continuations: earlier, isUnfinished } = research
  const [text, setText] = useDraft(`research.continue.${run.runId}`, '')
  const [sent, setSent] = useState<string>()
  const action = useAction()
  function submit(event: Event): void {
    event.preventDefault()
    action.run(async () => {
      const taker = await post<RunResult>(runPath(run.runId, '/send?toolCalls=false'), { text })
      setText(undefined)
      setSent(text.trim())
      goTo('runs', taker.runId)
    })
  }
  const carryOn = () =>
    action.run(async () => {
      const { workspace: out, host, model } = run
      goTo(
        'runs',
        (await post<RunResult>('/runs?toolCalls=false', { kind: 'research', out, host, model })).runId,
      )
    })
  const isQueued = run.open && sent !== undefined && !earlier.some((asked) => asked.includes(sent))
  return (
    <form class="card stack tight" onSubmit={submit}>
      <label class="stack tight">
        Continue the research
        <textarea
          rows={3}
          readOnly={action.isBusy}
          placeholder="What to add or look at again"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <div class="row">
        <button class="primary" disabled={action.isBusy || text.trim() === ''}>
          Continue
        </button>
        {isUnfinished && (
          <button type="button" disabled={action.isBusy} onClick={carryOn}>
            Finish what is left
          </button>
        )}
        <span class="muted" role="status">
          {isQueued
            ? 'Sent. The run takes it up before it closes.'
            : 'Only what you add or change is researched. The findings so far are kept.'}
        </span>
      </div>
      <ErrorMessage error={action.error} />
      {earlier.length > 0 && (
        <details>
          <summary>Asked so far ({earlier.length})</summary>
          <ol class="muted continuations">
            {earlier.map((asked) => (
              <li class="as-typed">{asked}</li>
            ))}
          </ol>
        </details>
      )}
    </form>
  )
}
