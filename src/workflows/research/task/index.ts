import type { TaskAssignment } from '../../../domain/research/extraction/assignment.js'
import type { GuessedEncoding, SourceConfig } from '../../../domain/research/sources.js'
import type { RunLink } from '../../../domain/run/input.js'
import { ChildRun } from '../../run/child-run.js'
import { StepFailed } from '../../run/step.js'
import { isOverBudget } from '../budget.js'
import { gather } from './gather.js'
import { extractFindings, type CollectedResults } from './read.js'

interface ResearchTaskInput extends TaskAssignment {
  parent: RunLink
  sources: SourceConfig
  corpus?: string
  /** The given URLs, fetched already. */
  sourceIds: string[]
}

export interface TaskResult {
  findings: number
  gaps: number
  /** The budget stopped the task. Once that is raised it runs again, and reuses its stored replies. */
  wasCut?: true
  guessed?: GuessedEncoding[]
}

/** One overview, data or research task: gather, read, and store what could be verified. */
export async function researchTask(input: ResearchTaskInput): Promise<TaskResult> {
  const { parent, sources, corpus, sourceIds: givenIds, ...assignment } = input
  const run = new ChildRun(parent)
  const taskId = assignment.task.id
  const collected: CollectedResults = { keys: [], gaps: [] }
  const close = () => run.anywhere('store the findings').closeTask({ taskId, ...collected })
  const extra: Pick<TaskResult, 'guessed'> = {}

  try {
    const { pageIds, answerIds, guessed } = await gather(run, assignment, sources, collected.gaps)
    const sourceIds = [...new Set([...givenIds, ...pageIds, ...answerIds])]
    await extractFindings(run, assignment, { corpus, sourceIds, answerIds }, collected)
    if (guessed.length > 0) extra.guessed = guessed
  } catch (error) {
    if (isOverBudget(error)) return { ...(await close()), wasCut: true }
    if (error instanceof StepFailed) await close()
    throw error
  }
  return { ...(await close()), ...extra }
}
