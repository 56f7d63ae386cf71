/** plan.json: one round's tasks, as a list for each kind. */
import { z } from 'zod'
import { parseInput, WaggleError } from '../../errors.js'
import { oneLine } from '../../text.js'
import { PRIORITIES, readJson, type Brief } from '../brief/index.js'
import { DEPTH_SETTINGS, type Depth } from '../depth.js'
import { depthSchema, depthSettingsSchema, oneOf } from '../depth-schemas.js'
import { inDependencyOrder } from './round.js'
import { flaggedItems } from '../brief/scope.js'
import { DATA_SOURCES, type ResearchTask, type TaskKind } from '../task.js'

const taskEntrySchema = z.looseObject({
  id: z.string().regex(/^[\w-]{1,40}$/, 'must be a short name such as d5'),
  scope_item_id: z.string(),
  priority: oneOf(PRIORITIES),
  depends_on: z.array(z.string()).optional(),
})

export const roundPlanSchema = z.looseObject({
  round: z.int().min(1),
  brief_id: z.string(),
  depth: depthSchema,
  depth_settings: depthSettingsSchema,
  overview_tasks: z.array(taskEntrySchema.extend({ topic: z.string() })),
  data_tasks: z.array(
    taskEntrySchema.extend({
      description: z.string(),
      source: oneOf(DATA_SOURCES),
      expected_output: z.string(),
    }),
  ),
  research_tasks: z.array(
    taskEntrySchema.extend({
      description: z.string(),
      focus: z.string(),
      search_queries: z.array(z.string()),
    }),
  ),
  total_tasks: z.int(),
  created_at: z.string(),
  is_continuation_plan: z.boolean().optional(),
  continuation_tasks: z
    .array(
      z.looseObject({
        id: z.string(),
        scope_item_id: z.string(),
        description: z.string(),
        continuation_reason: z.string(),
      }),
    )
    .optional(),
})
export type RoundPlan = z.infer<typeof roundPlanSchema>

interface Round {
  brief: Brief
  sessionId: string
  depth: Depth
  round: number
  tasks: readonly ResearchTask[]
  now: string
}

export function renderPlan({ brief, sessionId, depth, round, tasks, now }: Round): RoundPlan {
  const flagged = flaggedItems(brief)
  const questionsOf = (task: ResearchTask) => oneLine(task.questions.join(' '), 400)
  const list = <Fields extends object>(kind: TaskKind, fields: (task: ResearchTask) => Fields) =>
    tasks
      .filter((task) => task.kind === kind)
      .map((task) => ({
        id: task.id,
        scope_item_id: task.scope_item_id,
        ...fields(task),
        priority: task.priority,
        ...(task.depends_on && { depends_on: task.depends_on }),
      }))

  return {
    round,
    brief_id: typeof brief.id === 'string' ? brief.id : sessionId,
    depth,
    depth_settings: DEPTH_SETTINGS[depth],
    overview_tasks: list('overview', (task) => ({ topic: task.description })),
    data_tasks: list('data', (task) => ({
      description: task.description,
      source: task.source ?? 'web_search',
      expected_output:
        task.expected_output ?? `Figures, each with its unit and date, for: ${questionsOf(task)}`,
    })),
    research_tasks: list('research', (task) => ({
      description: task.description,
      focus: task.focus ?? questionsOf(task),
      search_queries: task.search_queries,
    })),
    total_tasks: tasks.length,
    created_at: now,
    ...(flagged.length > 0 && {
      is_continuation_plan: true,
      continuation_tasks: tasks.map(({ id, scope_item_id, description }) => {
        const item = flagged.find((item) => item.id === scope_item_id)
        const change = item?.added_in_continuation ? 'added' : 'updated'
        const continuation_reason =
          item?.continuation_reason ?? `The brief marks ${scope_item_id} as ${change}`
        return { id, scope_item_id, description, continuation_reason }
      }),
    }),
  }
}

export function readPlan(content: string, what = 'plan.json'): RoundPlan {
  return parseInput(roundPlanSchema, readJson(content, what), what)
}

/** Reads the tasks from a plan.json. The file does not assign questions, so each task gets all of its item's. */
export function tasksOfPlan(plan: RoundPlan, brief: Brief, what = 'plan.json'): ResearchTask[] {
  const ids = new Set<string>()
  const base = (kind: TaskKind, entry: z.infer<typeof taskEntrySchema>, index: number) => {
    const { id, scope_item_id, priority, depends_on } = entry
    const errorPrefix = `Invalid ${what}: ${kind}_tasks.${index}`
    const questions = brief.scope_items.find((item) => item.id === scope_item_id)?.questions
    if (!questions)
      throw new WaggleError(`${errorPrefix}.scope_item_id: the brief has no item "${scope_item_id}"`)
    if (ids.has(id))
      throw new WaggleError(`${errorPrefix}.id: "${id}" is repeated; give each task its own id`)
    ids.add(id)
    return {
      id,
      kind,
      scope_item_id,
      priority,
      depends_on,
      questions,
      search_queries: questions,
      round: plan.round,
    }
  }
  return inDependencyOrder<ResearchTask>([
    ...plan.overview_tasks.map((entry, index) => ({
      ...base('overview', entry, index),
      description: entry.topic,
    })),
    ...plan.data_tasks.map(({ description, source, expected_output, ...entry }, index) => ({
      ...base('data', entry, index),
      description,
      source,
      expected_output,
    })),
    ...plan.research_tasks.map(({ description, focus, search_queries, ...entry }, index) => ({
      ...base('research', entry, index),
      description,
      focus,
      search_queries,
    })),
  ])
}
