import type { Gap } from '../../domain/research/sources.js'
import { Badge } from '../parts/badge.js'
import { Empty } from '../parts/states.js'

const KINDS: Record<Gap['kind'], string> = { empty: 'had nothing', failed: 'failed', skipped: 'not read' }

export function Gaps({ gaps }: { gaps: Gap[] }) {
  if (gaps.length === 0) return <Empty title="No source or search has failed or come back empty." />
  return (
    <ul class="card plain-list marked" aria-label="Source problems">
      {gaps.map(({ kind, what, subject, reason }) => (
        <li>
          <Badge tone={kind === 'failed' ? 'bad' : 'neutral'}>{KINDS[kind]}</Badge>
          <div>
            <p>
              {what}: <code>{subject}</code>
            </p>
            <p class="muted">{reason}</p>
          </div>
        </li>
      ))}
    </ul>
  )
}
