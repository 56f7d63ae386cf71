/** All that waits for a person. */
import './inbox.css'
import { useRef, useState } from 'preact/hooks'
import type { RunList } from '../../client/index.js'
import { linkTo } from '../lib/router.js'
import { useDraftKeys } from '../lib/use-draft.js'
import { Empty, Loaded } from '../parts/states.js'
import { DRAFTS, runOfDraft } from '../waiting/item.js'
import { Card } from './card.js'
import { NotifyToggle } from './notify.js'
import { withArrivals, withNextPage, type Shown } from './shown.js'
import { isPartial, waitingRuns } from './waiting-runs.js'

function Cards({ list }: { list: RunList }) {
  const { runs, more } = list
  const shown = useRef<Shown>({ cards: [] })
  const [, redraw] = useState<Shown>()
  const show = (next: Shown) => redraw((shown.current = { ...shown.current, ...next }))
  shown.current = withArrivals(shown.current, runs, isPartial(list))
  const { cards, known } = shown.current
  const waits = ({ runId }: { runId: string }) => known?.has(runId) === true
  const open = cards.filter(waits)
  const rest = runs.length - open.length
  // Text that was being written for a run that has stopped waiting, perhaps while this page was closed.
  const unsent = [...new Set(useDraftKeys(DRAFTS).map(runOfDraft))].filter(
    (runId) => !more && !waits({ runId }) && !cards.some((card) => card.runId === runId),
  )
  return (
    <>
      {unsent.map((runId) => (
        <Card key={runId} runId={runId} waits={false} />
      ))}
      {cards.map((run) => (
        <Card key={run.runId} runId={run.runId} run={run} waits={waits(run)} />
      ))}
      {runs.length === 0 && (
        <Empty title="Nothing waits for you">
          <p>Questions, approvals, plans to review and parked runs show up here.</p>
          <a href={linkTo('runs')}>See all runs</a>
        </Empty>
      )}
      <div class="row inbox-end">
        {rest > 0 && (
          <>
            <span class="muted">
              {more && 'Over '}
              {rest.toLocaleString('en-US')} more {rest === 1 ? 'waits' : 'wait'}.
            </span>
            <button type="button" onClick={() => show(withNextPage(shown.current, runs))}>
              Show more
            </button>
          </>
        )}
        {open.length < cards.length && (
          <button type="button" class="quiet" onClick={() => show({ cards: open, known })}>
            Clear what no longer waits
          </button>
        )}
      </div>
    </>
  )
}

export function Inbox() {
  return (
    <div class="stack inbox">
      <div class="row spread">
        <h1>Inbox</h1>
        <NotifyToggle />
      </div>
      <Loaded resource={waitingRuns.use()}>{(list) => <Cards list={list} />}</Loaded>
    </div>
  )
}
