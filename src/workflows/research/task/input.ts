import type { TaskAssignment } from '../../../domain/research/assignment.js'
import type { GuessedEncoding, SourceConfig } from '../../../domain/research/sources.js'
import type { RunLink } from '../../../domain/run/input.js'
import type { Agent } from '../../agent/state.js'

export interface ResearchTaskInput extends TaskAssignment {
  parent: RunLink
  sources: SourceConfig
  corpus?: string
  /** The given URLs, fetched already. */
  sourceIds: string[]
  /** The research's folder. Absent in a task that 0.1.0 started. */
  dir?: string
  carried?: { agent: Agent; reviews: number }
}

export interface TaskResult {
  findings: number
  gaps: number
  /** The budget stopped the task. Once that is raised it runs again, and reuses its stored replies. */
  wasCut?: true
  guessed?: GuessedEncoding[]
}

export function assignmentOf({
  parent,
  sources,
  corpus,
  sourceIds,
  dir,
  carried,
  ...assignment
}: ResearchTaskInput): TaskAssignment {
  return assignment
}
