import type { TaskAssignment } from '../../../domain/research/assignment.js'
import { oneLine } from '../../../domain/text.js'
import type { Run } from '../../run/run.js'
import type { Fetched, QueryDatabase } from '../task/gather.js'
import { proposeForTask } from './model.js'

/** A task of 0.1.0 has the model write one query for each database. */
export const queryByModel =
  (run: Run, assignment: TaskAssignment): QueryDatabase =>
  async ({ index, schema, query }) => {
    const names = { what: `query for task ${assignment.task.id}`, summary: 'write a query' }
    const { value } = await proposeForTask<Fetched[]>(run, names, async (steps, attempt) => {
      const { head, value, faults } = await steps.proposeQuery({
        assignment,
        database: index,
        schema,
        ...attempt,
      })
      if (!value) return { head, faults }
      if (value.sql.trim() === '') return { head, value: [], faults }
      const result = await query(value.sql)
      const error = 'gap' in result && result.gap.kind === 'failed' && result.gap.reason
      return { head, value: [result], faults: error ? [`${oneLine(value.sql, 500)} failed: ${error}`] : [] }
    })
    return value
  }
