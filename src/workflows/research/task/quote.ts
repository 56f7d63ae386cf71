import type { Gap } from '../../../domain/research/sources.js'
import type { Run } from '../../run/run.js'
import { StepFailed } from '../../run/step.js'
import { isOverBudget } from '../budget.js'
import { queryByModel } from '../released/query.js'
import { readInOrder } from '../released/read.js'
import { gather, readFirstRows, type QueryDatabase } from './gather.js'
import { assignmentOf, type ResearchTaskInput, type TaskResult } from './input.js'

/** A task with no model: gather, quote what matches best, and store it. A task of 0.1.0 has its model read instead. */
export async function quoteBestPassages(run: Run, input: ResearchTaskInput): Promise<TaskResult> {
  const { sources, corpus, sourceIds: givenIds } = input
  const assignment = assignmentOf(input)
  const keys: string[] = []
  const gaps: Gap[] = []
  const close = () => run.anywhere('store the findings').closeTask({ taskId: assignment.task.id, keys, gaps })
  const hasModel = () => run.settings.model !== undefined
  const query: QueryDatabase = (database) =>
    (hasModel() ? queryByModel(run, assignment) : readFirstRows)(database)
  const extra: Pick<TaskResult, 'guessed'> = {}

  try {
    const { pageIds, answerIds, guessed } = await gather(run, assignment, sources, gaps, query)
    const material = { corpus, sourceIds: [...new Set([...givenIds, ...pageIds, ...answerIds])], answerIds }
    if (hasModel()) await readInOrder(run, assignment, material, keys)
    else
      keys.push((await run.anywhere('quote the best passages').quotePassages({ assignment, material })).key)
    if (guessed.length > 0) extra.guessed = guessed
  } catch (error) {
    if (isOverBudget(error)) return { ...(await close()), wasCut: true }
    if (error instanceof StepFailed) await close()
    throw error
  }
  return { ...(await close()), ...extra }
}
