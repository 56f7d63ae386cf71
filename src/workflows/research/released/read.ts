import type { TaskAssignment, TaskSources } from '../../../domain/research/assignment.js'
import type { Run } from '../../run/run.js'
import { proposeForTask } from './model.js'

const MAX_READINGS = 3

/** A task of 0.1.0 reads the best passages first, until every question has an answer. `keys` gets each reading's key. */
export async function readInOrder(
  run: Run,
  assignment: TaskAssignment,
  sources: TaskSources,
  keys: string[],
): Promise<void> {
  const { task } = assignment
  const { passages } = await run.anywhere('choose passages').choosePassages({ assignment, material: sources })
  const unanswered = new Set(task.questions.keys())
  let [from, share] = [0, 1]
  for (let readings = 0; readings < MAX_READINGS && from < passages && unanswered.size > 0; readings++) {
    const reading = await proposeForTask(
      run,
      { what: `findings for task ${task.id}`, summary: `read from passage ${from + 1} of ${passages}` },
      async (steps, attempt) => {
        const proposed = await steps.readPassages({ assignment, from, ...attempt })
        if (proposed.value) keys.push(proposed.head)
        for (const question of proposed.value?.answered ?? []) unanswered.delete(question)
        return proposed
      },
      share,
    )
    from += reading.value.read
    share = reading.share
  }
}
