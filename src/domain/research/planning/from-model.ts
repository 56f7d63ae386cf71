/** Validates the tasks that a model proposes for a round. */
import { z } from 'zod'
import { boundedList, boundedText } from '../../run/proposals.js'
import { oneLine } from '../../text.js'
import { oneOf } from '../depth-schemas.js'
import { dataSources, openQuestionsOf, type OpenQuestion, type RoundContext } from './open-questions.js'
import { fingerprint, QueryLog } from './queries.js'
import { DATA_SOURCES, TASK_KINDS, type TaskDraft } from '../task.js'

const MAX_QUERIES = 4
const MAX_TEXT_CHARS = 400

const text = boundedText(MAX_TEXT_CHARS)

/** Constrained decoding can name only these items. `acceptTasks` tells any other model of a wrong id. */
export function roundProposalSchema(openItems: OpenQuestion[]) {
  const maxTasks = openItems.reduce((sum, { quota }) => sum + quota, 0)
  const maxQuestions = Math.max(1, ...openItems.map(({ missing }) => missing.length))
  const task = z.object({
    scope_item_id: z.string().meta({ enum: openItems.map(({ item }) => item.id) }),
    kind: oneOf(TASK_KINDS),
    description: text,
    question_numbers: boundedList(z.int(), 0, maxQuestions).optional(),
    search_queries: boundedList(text, 1, MAX_QUERIES),
    source: oneOf(DATA_SOURCES).nullish(),
    focus: text.nullish(),
    expected_output: text.nullish(),
    /** Positions in the list, from 1. */
    depends_on: boundedList(z.int(), 0, maxTasks).optional(),
  })
  return z.object({ tasks: boundedList(task, 1, maxTasks) })
}
export type RoundProposal = z.infer<ReturnType<typeof roundProposalSchema>>

const tidy = (given?: string | null) => oneLine(given ?? '', MAX_TEXT_CHARS) || undefined

function draftOf(
  task: RoundProposal['tasks'][number],
  { item, missing }: OpenQuestion,
  context: RoundContext,
): TaskDraft {
  const sources = dataSources(context.sources)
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

/**
 * Accepts the proposed tasks that are for an open item and are not repeats, and reports a problem for each
 * of the others.
 */
export function acceptTasks(
  { tasks }: RoundProposal,
  context: RoundContext,
): { drafts: TaskDraft[]; problems: string[] } {
  const { earlier = [] } = context
  const openItems = openQuestionsOf(context)
  const identityOf = (task: TaskDraft) => `${task.scope_item_id} ${fingerprint(task.description)}`
  const planned = new Set(earlier.map(identityOf))
  const drafts: TaskDraft[] = []
  const problems: string[] = []

  tasks.forEach((task, index) => {
    const id = String(index + 1)
    const open = openItems.find(
      ({ item }) => item.id.toLowerCase() === task.scope_item_id.trim().toLowerCase(),
    )
    if (!open) {
      problems.push(
        `Task ${id}: scope_item_id must be one of ${openItems.map(({ item }) => item.id).join(', ')}.`,
      )
      return
    }
    const draft = draftOf(task, open, context)
    const log = new QueryLog(context.brief, open.item, earlier)
    const fresh = draft.search_queries.filter((query) => !log.has(query, draft.source))
    if (planned.has(identityOf(draft)) || (fresh.length === 0 && draft.search_queries.length > 0)) {
      problems.push(`Task ${id} repeats another task. Give it a new description and new search queries.`)
      return
    }
    planned.add(identityOf(draft))
    drafts.push({ ...draft, id, search_queries: fresh.slice(0, MAX_QUERIES) })
  })
  return { drafts, problems }
}

/** The problems to send back to the model. Too many or too few tasks is not one, since `planRound` corrects that. */
export function planProblems(proposal: RoundProposal, context: RoundContext): string[] {
  if (proposal.tasks.length === 0) return ['There are no tasks. Give at least one for each scope item.']
  return acceptTasks(proposal, context).problems.slice(0, 5)
}
