import { patched } from '@temporalio/workflow'
import { ChildRun } from '../../run/child-run.js'
import type { ResearchTaskInput, TaskResult } from './input.js'
import { investigate } from './investigate.js'
import { quoteBestPassages } from './quote.js'

/** One overview, data or research task. With a model it is an agent with research tools. */
export async function researchTask(input: ResearchTaskInput): Promise<TaskResult> {
  const run = new ChildRun(input.parent)
  const { dir } = input
  const isAgent = run.settings.model !== undefined && dir !== undefined && patched('research-agent')
  return isAgent ? investigate(run, input, dir) : quoteBestPassages(run, input)
}
