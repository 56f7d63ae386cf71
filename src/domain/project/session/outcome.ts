/** The outcomes of a session, and the failures that send it back to work. */
import { z } from 'zod'
import { MAX_OUTPUT_CHARS, MAX_REPAIRS } from '../../checks/result.js'
import { exitNoteOf } from '../../checks/remarks.js'
import { clip, oneLine } from '../../text.js'
import { SESSION_STATUSES, type SessionStatus } from '../plan/model.js'
import { nameOfCheck } from './checks.js'

/** Conflicts are counted apart from repairs, since the session did not cause them. */
const MAX_CONFLICTS = 5

/** Why work cannot be merged yet. `detail` is the check's output, or the conflicted files, cut to fit a prompt. */
export interface SessionFailure {
  /** `broke-check`: a check fails on the final tree since this session landed. */
  kind: 'check' | 'merged-check' | 'other-check' | 'broke-check' | 'conflict'
  detail: string
  /** For a check that may be another's: its key, and its command. */
  of?: string
  command?: string
}

export const sessionOutcomeSchema = z.object({
  key: z.string(),
  /**
   * `withdrawn`: the user changed or removed the session's row, or abandoned the plan, while it ran.
   * `failing`: it has landed, and its check fails on the final tree.
   */
  end: z.enum(['verified', 'unverified', 'failing', 'blocked', 'withdrawn']),
  status: z.enum(SESSION_STATUSES),
  /** Why it was not merged, or not fully committed. */
  why: z.string().optional(),
  /** The folder that keeps its unmerged work. */
  folder: z.string().optional(),
  remarks: z.array(z.string()).optional(),
})
export type SessionOutcome = z.infer<typeof sessionOutcomeSchema>

/** A withdrawn session keeps the status that the user gave it. In an abandoned plan it becomes `partial`. */
export function statusAfter(end: 'blocked' | 'withdrawn', current: SessionStatus = 'skipped'): SessionStatus {
  if (end === 'blocked') return 'blocked'
  return isOpen(current) ? 'partial' : current
}

/** A run changes only these statuses. The others record a session's outcome or the user's decision. */
export const isOpen = (status: SessionStatus): boolean =>
  ['pending', 'in_progress', 'waiting', 'partial'].includes(status)

export function isOutOfRetries(failures: SessionFailure['kind'][]): boolean {
  const conflicts = failures.filter((kind) => kind === 'conflict').length
  return conflicts > MAX_CONFLICTS || failures.length - conflicts > MAX_REPAIRS
}

export function describeFailure({ kind, detail, of }: SessionFailure): string {
  if (kind === 'conflict') return `its changes conflict with others in ${oneLine(detail, 200)}`
  const exitNote = exitNoteOf(detail)
  return `${of === undefined ? 'its check' : nameOfCheck(of)} fails${kind === 'merged-check' ? ' once merged with the other changes' : ''}${exitNote ? ` (${exitNote})` : ''}`
}

export const conflictFailure = (files: string[]): SessionFailure | undefined =>
  files.length > 0 ? { kind: 'conflict', detail: clip(files.join('\n'), MAX_OUTPUT_CHARS) } : undefined
