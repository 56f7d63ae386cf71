/** A model's plan for a round, and what code accepts of it. */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { oneOf } from '../depth.js'
import { dataSources, openQuestionsOf, type OpenQuestion, type Planning } from './open-questions.js'
import { fingerprint, QueryLog } from './queries.js'
import { DATA_SOURCES, TASK_KINDS, type Draft } from '../task.js'

const MAX_QUERIES = 4

const proposedTaskSchema = z.object({
  scope_item_id: z.string(),
  kind: oneOf(TASK_KINDS),
  description: z.string(),
  question_numbers: z.array(z.int()).optional(),
  search_queries: z.array(z.string()),
  source: oneOf(DATA_SOURCES).nullish(),
  focus: z.string().nullish(),
  expected_output: z.string().nullish(),
  /** Positions in the list, from 1. */
  depends_on: z.array(z.int()).optional(),
})
export const planProposalSchema = z.object({ tasks: z.array(proposedTaskSchema) })
export type PlanProposal = z.infer<typeof planProposalSchema>

const tidy = (text?: string | null) => oneLine(text ?? '', 400) || undefined

function draftOf(
  task: PlanProposal['tasks'][number],
  { item, missing }: OpenQuestion,
  planning: Planning,
): Draft {
  const sources = dataSources(planning.sources)
  const kind = sources.includes('web_search') ? task.kind : 'data'
  const named = missing.filter((_, index) => task.question_numbers?.includes(index + 1))
  return {
    kind,
    scope_item_id: item.id,
    description: tidy(task.description) ?? oneLine(item.topic, 400),
    priority: item.priority,
    questions: named.length > 0 ? named : missing,
    search_queries: [...new Set(task.search_queries.flatMap((query) => tidy(query) ?? []))],
    ...(kind === 'research' && { focus: tidy(task.focus) }),
    ...(kind === 'data' && {
      source: sources.find((source) => source === task.source) ?? sources[0],
      expected_output: tidy(task.expected_output),
    }),
    depends_on: task.depends_on?.map(String),
  }
}

/** The proposed tasks that are for an open item and repeat nothing, and a fault for each of the others. */
export function acceptTasks(
  { tasks }: PlanProposal,
  planning: Planning,
): { drafts: Draft[]; faults: string[] } {
  const { earlier = [] } = planning
  const openings = openQuestionsOf(planning)
  const workOf = (task: Draft) => `${task.scope_item_id} ${fingerprint(task.description)}`
  const planned = new Set(earlier.map(workOf))
  const drafts: Draft[] = []
  const faults: string[] = []

  tasks.forEach((task, index) => {
    const id = String(index + 1)
    const opening = openings.find(
      ({ item }) => item.id.toLowerCase() === task.scope_item_id.trim().toLowerCase(),
    )
    if (!opening) {
      faults.push(
        `Task ${id}: scope_item_id must be one of ${openings.map(({ item }) => item.id).join(', ')}.`,
      )
      return
    }
    const draft = draftOf(task, opening, planning)
    const log = new QueryLog(planning.brief, opening.item, earlier)
    const fresh = draft.search_queries.filter((query) => !log.has(query, draft.source))
    if (planned.has(workOf(draft)) || (fresh.length === 0 && draft.search_queries.length > 0)) {
      faults.push(`Task ${id} repeats another task. Give it a new description and new search queries.`)
      return
    }
    planned.add(workOf(draft))
    drafts.push({ ...draft, id, search_queries: fresh.slice(0, MAX_QUERIES) })
  })
  return { drafts, faults }
}

/** What to send back to the model. Too many or too few tasks are no fault, since `planRound` sets that right. */
export function planFaults(proposal: PlanProposal, planning: Planning): string[] {
  if (proposal.tasks.length === 0) return ['There are no tasks. Give at least one for each scope item.']
  return acceptTasks(proposal, planning).faults.slice(0, 5)
}
