/** Plans a round. A model may propose tasks, but their number, ids and order are always decided here. */
import { openQuestionsOf, type OpenQuestion, type RoundContext } from './open-questions.js'
import { acceptTasks, type RoundProposal } from './from-model.js'
import { QueryLog } from './queries.js'
import { extraTask, ruleTasks } from './from-rules.js'
import { byPriority, flaggedItems } from '../brief/scope.js'
import type { TaskDraft, ResearchTask } from '../task.js'

/** Adds queries to tasks that have none, and gives the last task any question that no task covers. */
function fillOmissions(drafts: TaskDraft[], { missing }: OpenQuestion, log: QueryLog): TaskDraft[] {
  for (const draft of drafts) log.add(draft.search_queries, draft.source)
  const unassigned = missing.filter((question) => !drafts.some((draft) => draft.questions.includes(question)))
  return drafts.map((draft) => {
    const added = draft === drafts.at(-1) ? unassigned : []
    const questions = [...draft.questions, ...added]
    const unsearched = draft.search_queries.length > 0 ? added : questions
    return {
      ...draft,
      questions,
      search_queries: [...draft.search_queries, ...log.take(unsearched, draft.source)],
    }
  })
}

function tasksFor(
  open: OpenQuestion,
  context: RoundContext,
  proposed: TaskDraft[],
  atLeast: number,
): TaskDraft[] {
  const log = new QueryLog(context.brief, open.item, context.earlier ?? [])
  const forItem = proposed.filter((draft) => draft.scope_item_id === open.item.id).slice(0, open.quota)
  const drafts = forItem.length > 0 ? fillOmissions(forItem, open, log) : ruleTasks(open, context, log)
  while (drafts.length < Math.min(atLeast, open.quota)) {
    const extra = extraTask(open, context, log)
    if (!extra) break
    drafts.push(extra)
  }
  return drafts
}

/** Priority order, with each task's dependencies pulled in front of it. Unknown ones, and any that close a cycle, are dropped. */
export function inDependencyOrder<Task extends TaskDraft>(tasks: readonly Task[]): Task[] {
  const ordered: Task[] = []
  const seen = new Set<Task>()
  const visit = (task: Task): void => {
    if (seen.has(task)) return
    seen.add(task)
    const { depends_on: wanted = [] } = task
    tasks.filter(({ id }) => id !== undefined && wanted.includes(id)).forEach(visit)
    const met = [...new Set(wanted)].filter((id) => ordered.some((placed) => placed.id === id))
    ordered.push({ ...task, depends_on: met.length > 0 ? met : undefined })
  }
  tasks.toSorted(byPriority).forEach(visit)
  return ordered
}

function assignIds(
  drafts: TaskDraft[],
  { brief, round, earlier = [], usedIds = [] }: RoundContext,
): ResearchTask[] {
  const prefix = flaggedItems(brief).length > 0 ? 'c_' : ''
  const highest = new Map<string, number>()
  for (const id of [...usedIds, ...earlier.map((task) => task.id)]) {
    const [, series = '', number = 0] = /^(\D+)(\d+)$/.exec(id) ?? []
    highest.set(series, Math.max(highest.get(series) ?? 0, Number(number)))
  }
  const idOfLabel = new Map<string | undefined, string>()
  return drafts.map((draft) => {
    const series = prefix + draft.kind.charAt(0)
    const number = (highest.get(series) ?? 0) + 1
    const id = `${series}${number}`
    highest.set(series, number)
    idOfLabel.set(draft.id, id)
    return {
      ...draft,
      id,
      round,
      depends_on: draft.depends_on?.flatMap((label) => idOfLabel.get(label) ?? []),
    }
  })
}

/**
 * A round's tasks, in the order to start them. With no proposal they are made by rule.
 * Round 1 always has some; after it, none means that nothing new is left to try.
 */
export function planRound(context: RoundContext, proposal?: RoundProposal): ResearchTask[] {
  const proposed = proposal ? acceptTasks(proposal, context).drafts : []
  const openItems = openQuestionsOf(context)
  const isHigh = ({ item }: OpenQuestion) => item.priority === 'high'
  const others = openItems.filter((open) => !isHigh(open)).map((open) => tasksFor(open, context, proposed, 1))
  const minHighTasks = Math.max(0, ...others.map((tasks) => tasks.length)) + 1
  const high = openItems.filter(isHigh).map((open) => tasksFor(open, context, proposed, minHighTasks))
  return assignIds(inDependencyOrder([...high, ...others].flat()), context)
}
