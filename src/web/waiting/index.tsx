/** All that a run waits for, each settled in place. */
import './waiting.css'
import type { ComponentChildren } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { useAction } from '../lib/use-action.js'
import { useDraftKeys } from '../lib/use-draft.js'
import { ErrorMessage } from '../parts/states.js'
import { PlanReview } from '../review/index.js'
import { draftsOf, openItems, type Replier, type WaitingRun } from './item.js'
import { Parked, RESUMED } from './parked.js'
import { OpenQuestion } from './question.js'
import { Unsent } from './unsent.js'

interface Props {
  run: WaitingRun
  /** In a list, the caller draws the card, and a review is read only once it is unfolded. */
  inList?: boolean
  /** Further actions, whose verdicts are shown like the others. */
  children?: (replier: Replier) => ComponentChildren
}

/** Keep it mounted after the run has stopped waiting: it then shows the verdict, and any text that was not sent. */
export function Waiting({ run, inList = false, children }: Props) {
  const { runId, open, kind, questions = [], planHash, interrupted } = run
  const items = openItems(run)
  const cause = open ? interrupted : undefined
  const waits = items.length > 0 || cause !== undefined
  const { isBusy, error, run: act } = useAction()
  const [accepted, setAccepted] = useState<{ verdict: string; items: string[] }>()
  const replier: Replier = {
    isBusy,
    send: (request) =>
      act(async () => {
        setAccepted(undefined)
        setAccepted({ verdict: (await request()).verdict, items })
      }),
  }
  // Beside something new that waits, an old verdict would read as if it had settled that.
  const isOutdated = accepted && items.some((item) => !accepted.items.includes(item))
  useEffect(() => {
    if (isOutdated) setAccepted(undefined)
  }, [isOutdated])
  const verdict = isOutdated || (cause && accepted?.verdict === RESUMED) ? undefined : accepted?.verdict

  // The button that had the focus is disabled or gone by now.
  const outcome = useRef<HTMLDivElement>(null)
  useEffect(() => {
    if (document.activeElement?.matches('body, :disabled')) outcome.current?.focus()
  }, [verdict, error])

  const unsent = useDraftKeys(draftsOf(runId)).filter((item) => !items.includes(item) && !isBusy)
  if (!waits && unsent.length === 0 && !verdict && !error) return null
  return (
    <div class={`stack waits ${inList ? '' : 'card'} ${waits ? 'open' : ''}`}>
      {unsent.map((item) => (
        <Unsent key={item} run={run} item={item} />
      ))}
      {open &&
        questions.map((question) => (
          <OpenQuestion key={question.id} runId={runId} question={question} replier={replier} />
        ))}
      {open && kind && planHash !== undefined && (
        <PlanReview run={{ ...run, kind, planHash }} replier={replier} inList={inList} />
      )}
      {cause && <Parked run={run} cause={cause} replier={replier} />}
      {(verdict ?? error) && (
        <div ref={outcome} tabIndex={-1} class="outcome">
          <ErrorMessage error={error} />
          {verdict && (
            <p class="callout" role="status">
              {verdict}
            </p>
          )}
        </div>
      )}
      {children?.(replier)}
    </div>
  )
}
