/** How a session ends, and why it may have to go on first. */
import { z } from 'zod'
import { clip, oneLine } from '../../text.js'
import { SESSION_STATUSES, type SessionStatus } from '../plan/model.js'

export const MAX_DETAIL_CHARS = 8000
const MAX_REPAIRS = 2
/** A conflict is no fault of the session's, so it uses up no repair. */
const MAX_CONFLICTS = 5

/** Why work cannot be merged yet. `detail` is the check's output, or the conflicted files, cut to fit a prompt. */
export interface SessionFailure {
  kind: 'check' | 'merged-check' | 'conflict'
  detail: string
}

export const endingSchema = z.object({
  key: z.string(),
  /** `withdrawn`: a person took the row out of the run's hands. */
  end: z.enum(['verified', 'unverified', 'blocked', 'withdrawn']),
  status: z.enum(SESSION_STATUSES),
  /** Why it was not merged, or not wholly committed. */
  why: z.string().optional(),
  /** Where its unmerged work is kept. */
  folder: z.string().optional(),
})
export type Ending = z.infer<typeof endingSchema>

/** A withdrawn session keeps the status that the person gave it. In an abandoned plan it stops midway. */
export function rowAfter(end: Ending['end'], row: SessionStatus = 'skipped'): SessionStatus {
  if (end === 'withdrawn') return isOpen(row) ? 'partial' : row
  return end === 'blocked' ? 'blocked' : 'completed'
}

/** Any other status is a session's ending or a person's decision, and a run leaves it alone. */
export const isOpen = (status: SessionStatus): boolean =>
  ['pending', 'in_progress', 'waiting', 'partial'].includes(status)

export function isSpent(setbacks: SessionFailure['kind'][]): boolean {
  const conflicts = setbacks.filter((kind) => kind === 'conflict').length
  return conflicts > MAX_CONFLICTS || setbacks.length - conflicts > MAX_REPAIRS
}

export function describeSetback({ kind, detail }: SessionFailure): string {
  if (kind === 'conflict') return `its changes conflict with others in ${oneLine(detail, 200)}`
  const ending = /\[([^\n]*)\]$/.exec(detail)?.[1]
  return `its check fails${kind === 'merged-check' ? ' once merged with the other changes' : ''}${ending ? ` (${ending})` : ''}`
}

export const conflictIn = (files: string[]): SessionFailure | undefined =>
  files.length > 0 ? { kind: 'conflict', detail: clip(files.join('\n'), MAX_DETAIL_CHARS) } : undefined
