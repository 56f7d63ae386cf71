/** The planner's rules. A model may propose tasks; the cap, the ids and the order are always set here. */
import { openQuestionsOf, type OpenQuestion, type Planning } from './open-questions.js'
import { acceptTasks, type PlanProposal } from './from-model.js'
import { QueryLog } from './queries.js'
import { extraTask, ruleTasks } from './from-rules.js'
import { byPriority, flaggedItems } from '../brief/scope.js'
import type { Draft, ResearchTask } from '../task.js'

/** Gives a search to each task that has none, and to the last task the questions that no task is after. */
function completed(drafts: Draft[], { missing }: OpenQuestion, log: QueryLog): Draft[] {
  for (const draft of drafts) log.add(draft.search_queries, draft.source)
  const forgotten = missing.filter((question) => !drafts.some((draft) => draft.questions.includes(question)))
  return drafts.map((draft) => {
    const added = draft === drafts.at(-1) ? forgotten : []
    const questions = [...draft.questions, ...added]
    const unsearched = draft.search_queries.length > 0 ? added : questions
    return {
      ...draft,
      questions,
      search_queries: [...draft.search_queries, ...log.take(unsearched, draft.source)],
    }
  })
}

function tasksFor(opening: OpenQuestion, planning: Planning, proposed: Draft[], atLeast: number): Draft[] {
  const log = new QueryLog(planning.brief, opening.item, planning.earlier ?? [])
  const own = proposed.filter((draft) => draft.scope_item_id === opening.item.id).slice(0, opening.quota)
  const drafts = own.length > 0 ? completed(own, opening, log) : ruleTasks(opening, planning, log)
  while (drafts.length < Math.min(atLeast, opening.quota)) {
    const extra = extraTask(opening, planning, log)
    if (!extra) break
    drafts.push(extra)
  }
  return drafts
}

/** Priority order, with each task's dependencies pulled in front of it. Unknown ones, and any that close a cycle, are dropped. */
export function inOrder<Task extends Draft>(tasks: readonly Task[]): Task[] {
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

function numbered(drafts: Draft[], { brief, round, earlier = [], usedIds = [] }: Planning): ResearchTask[] {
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
export function planRound(planning: Planning, proposal?: PlanProposal): ResearchTask[] {
  const proposed = proposal ? acceptTasks(proposal, planning).drafts : []
  const openings = openQuestionsOf(planning)
  const isHigh = ({ item }: OpenQuestion) => item.priority === 'high'
  const others = openings
    .filter((opening) => !isHigh(opening))
    .map((opening) => tasksFor(opening, planning, proposed, 1))
  const more = Math.max(0, ...others.map((tasks) => tasks.length)) + 1
  const high = openings.filter(isHigh).map((opening) => tasksFor(opening, planning, proposed, more))
  return numbered(inOrder([...high, ...others].flat()), planning)
}
