import { statusText, type RunStatus } from '../../domain/run/describe.js'
import { relativeTime } from '../lib/format.js'

export type Tone = 'good' | 'bad' | 'waiting' | 'active' | 'neutral'

export const Badge = ({ tone, children }: { tone: Tone; children: string }) => (
  <span class={`badge ${tone}`}>{children}</span>
)

/** Green is only for work that a check has shown to be good. */
function toneOf({ status, verified, open }: RunStatus & { open: boolean }): Tone {
  if (status === 'failed' || (status === 'complete' && verified === false)) return 'bad'
  if (open) return status === 'running' ? 'active' : 'waiting'
  return status === 'complete' && verified ? 'good' : 'neutral'
}

export const StatusBadge = ({ run }: { run: RunStatus & { open: boolean } }) => (
  <Badge tone={toneOf(run)}>{statusText(run)}</Badge>
)

export const Time = ({ at }: { at: string }) => (
  <time dateTime={at} title={new Date(at).toLocaleString()}>
    {relativeTime(at)}
  </time>
)
