import type { Assignment, Material } from '../../../domain/research/extraction/assignment.js'
import type { Gap } from '../../../domain/research/sources.js'
import type { Run } from '../../run/run.js'
import { consult } from './model.js'

const MAX_READINGS = 3

/** What a task has so far. It outlives a failure, so that nothing verified is lost. */
export interface Harvest {
  /** Where the findings of each reading are stored. */
  keys: string[]
  gaps: Gap[]
}

/** Reads the best passages first, and stops once every question has an answer. */
export async function read(
  run: Run,
  assignment: Assignment,
  material: Material,
  harvest: Harvest,
): Promise<void> {
  if (run.settings.model === undefined) {
    const { key } = await run.anywhere('quote the best passages').quotePassages({ assignment, material })
    harvest.keys.push(key)
    return
  }

  const { task } = assignment
  const { passages } = await run.anywhere('choose passages').choosePassages({ assignment, material })
  const open = new Set(task.questions.keys())
  let [from, share] = [0, 1]
  for (let readings = 0; readings < MAX_READINGS && from < passages && open.size > 0; readings++) {
    const reading = await consult(
      run,
      { what: `findings for task ${task.id}`, summary: `read from passage ${from + 1} of ${passages}` },
      async (steps, tried) => {
        const proposed = await steps.readPassages({ assignment, from, ...tried })
        if (proposed.value) harvest.keys.push(proposed.head)
        for (const question of proposed.value?.answered ?? []) open.delete(question)
        return proposed
      },
      share,
    )
    from += reading.value.read
    share = reading.share
  }
}
