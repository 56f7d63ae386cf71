import type { Depth } from './depth.js'
import type { ResearchTask } from './task.js'

/** A task, with what it needs to know of the brief. */
export interface TaskAssignment {
  task: ResearchTask
  /** The topic of the task's scope item. */
  topic: string
  goal: string
  language: string
  constraints: string
  /** Absent in a run of 0.1.0. */
  depth?: Depth
}

/** The sources that a task reads. */
export interface TaskSources {
  corpus?: string
  sourceIds: string[]
  /**
   * Results of this task's database and API queries. Always read, since "total: 42" may share no word with
   * the question.
   */
  answerIds: string[]
}
