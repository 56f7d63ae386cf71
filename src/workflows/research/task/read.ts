import type { TaskAssignment, TaskSources } from '../../../domain/research/extraction/assignment.js'
import type { Gap } from '../../../domain/research/sources.js'
import type { Run } from '../../run/run.js'
import { proposeForTask } from './model.js'

const MAX_READINGS = 3

/** A task's results so far. Mutated in place, so that verified findings survive a failure. */
export interface CollectedResults {
  /** The store keys of each reading's findings. */
  keys: string[]
  gaps: Gap[]
}

/** Reads the best passages first, and stops once every question has an answer. */
export async function extractFindings(
  run: Run,
  assignment: TaskAssignment,
  sources: TaskSources,
  collected: CollectedResults,
): Promise<void> {
  if (run.settings.model === undefined) {
    const { key } = await run
      .anywhere('quote the best passages')
      .quotePassages({ assignment, material: sources })
    collected.keys.push(key)
    return
  }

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
        if (proposed.value) collected.keys.push(proposed.head)
        for (const question of proposed.value?.answered ?? []) unanswered.delete(question)
        return proposed
      },
      share,
    )
    from += reading.value.read
    share = reading.share
  }
}
