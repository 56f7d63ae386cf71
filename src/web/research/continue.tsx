import { useState } from 'preact/hooks'
import type { RunResult } from '../../client/index.js'
import { post, runPath } from '../lib/api.js'
import { goTo } from '../lib/router.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { ErrorMessage } from '../parts/states.js'

/** `earlier` is what each continuation so far was asked. */
export function Continue({ run, earlier }: { run: RunResult; earlier: string[] }) {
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
        <span class="muted" role="status">
          {isQueued
            ? 'Sent. The run takes it up before it closes.'
            : 'Only what you add or change is researched. The findings so far are kept.'}
        </span>
      </div>
      <ErrorMessage error={action.error} />
      {earlier.length > 0 && (
        <ol class="muted continuations" aria-label="Continuations so far">
          {earlier.map((asked) => (
            <li class="as-typed">{asked}</li>
          ))}
        </ol>
      )}
    </form>
  )
}
