/** Every claim with its verdict. Only one that a judge supported is green. */
import { useState } from 'preact/hooks'
import type { RunResult } from '../../client/index.js'
import type { ShownClaim } from '../../domain/research/ledger/claims.js'
import { linkTo } from '../lib/router.js'
import { Badge, type Tone } from '../parts/badge.js'
import { Empty } from '../parts/states.js'
import { agentLink } from '../run/links.js'

const PAGE_SIZE = 100

const TONES: Record<ShownClaim['verdict'], Tone> = {
  supported: 'good',
  matched: 'neutral',
  unjudged: 'waiting',
  refused: 'bad',
  lead: 'neutral',
}

function Quote({ quote, title, place, url, query }: ShownClaim['quotes'][number]) {
  return (
    <figure>
      <blockquote class="as-typed">{quote}</blockquote>
      <figcaption class="muted">
        {url ? (
          <a href={url} target="_blank" rel="noopener noreferrer">
            {title || place}
          </a>
        ) : (
          title
        )}
        {title && ' — '}
        {(title || !url) && place} {query && <code>{query}</code>}
      </figcaption>
    </figure>
  )
}

function Finding({ run, finding }: { run: RunResult; finding: ShownClaim }) {
  const { verdict, claim, question, topic, reason, calculation, quotes, task } = finding
  return (
    <li class="card stack tight finding">
      <p class="row">
        <Badge tone={TONES[verdict]}>{verdict}</Badge> <span class="muted">{question ?? topic}</span>
      </p>
      <p class={verdict === 'refused' ? 'refused' : undefined}>{claim}</p>
      {calculation && (
        <p class="muted">
          Calculated as <code>{calculation}</code>
        </p>
      )}
      {quotes.map((quote) => (
        <Quote {...quote} />
      ))}
      <p class="row spread muted">
        <span>{reason}</span>
        {task in run.usageByAgent && <a href={agentLink(run.runId, task)}>Task {task}</a>}
      </p>
    </li>
  )
}

interface Props {
  run: RunResult
  claims: ShownClaim[]
  /** The one to show, from the address. */
  verdict?: string
}

export function Findings({ run, claims, verdict }: Props) {
  const [limit, setLimit] = useState(PAGE_SIZE)
  if (claims.length === 0) return <Empty title="No claim has been recorded." />
  const groups = Object.keys(TONES)
    .map((name) => ({ name, members: claims.filter((claim) => claim.verdict === name) }))
    .filter(({ members }) => members.length > 0)
  const chosen = groups.find(({ name }) => name === verdict)
  const shown = chosen?.members ?? claims
  const link = (...filter: string[]) => linkTo('runs', run.runId, 'findings', ...filter)
  return (
    <>
      {groups.length > 1 && (
        <nav class="row verdicts" aria-label="Findings by verdict">
          <a href={link()} aria-current={!chosen || undefined}>
            All
          </a>
          {groups.map(({ name, members }) => (
            <a href={link(name)} aria-current={name === chosen?.name || undefined}>
              {members.length} {name}
            </a>
          ))}
        </nav>
      )}
      <ul class="plain-list stack" aria-label="Findings">
        {shown.slice(0, limit).map((claim) => (
          <Finding run={run} finding={claim} />
        ))}
      </ul>
      {shown.length > limit && (
        <div>
          <button type="button" onClick={() => setLimit(limit + PAGE_SIZE)}>
            Show more of the {shown.length}
          </button>
        </div>
      )}
    </>
  )
}
