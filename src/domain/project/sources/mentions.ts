/** Finds which tasks a proposed session means. */
import { normalizeName } from '../planner/layout.js'
import type { ProposedSession } from '../planner/proposal.js'
import type { TaskGraph } from './graph.js'
import type { Task } from './model.js'

/** Models rename `task_ids`. */
const ID_FIELD = /^(source_?)?(task|issue|bead)(s|_?ids?)?$|^(ids|covers)$/i
const NUMBERS = /(?:\b(?:sub)?tasks?[\s:#-]*|#)((?:\d+(?:\.\d+)*(?:,? and |, ?| ?[&+] ?)?)+)/g
/** How far into its objective a session may name a finished task, and still be about that task. */
const OPENING_CHARS = 12

export const listIn = (value: unknown): string[] =>
  [value].flat().flatMap((item) => (typeof item === 'string' || typeof item === 'number' ? String(item) : []))

/** The task that a model means by its id, by "task 3" or "3: Title", or by its title. */
export function findTask(reference: string, { byId, tasks }: TaskGraph): Task | undefined {
  const bare = reference.trim().replace(/^(?:(?:sub)?task[\s:#-]*|#)/i, '')
  return (
    byId.get(reference.trim()) ??
    byId.get(bare.split(/:?\s/, 1)[0] ?? '') ??
    tasks.find(({ title }) => title !== '' && title.toLowerCase() === reference.trim().toLowerCase())
  )
}

/** The references in a session's field for tasks. Undefined if it has no such field. */
export function referencesIn(session: ProposedSession, graph: TaskGraph): string[] | undefined {
  const fields = Object.entries(session).filter(
    ([name, value]) =>
      (name === 'task_ids' && value !== null) ||
      (ID_FIELD.test(name) && listIn(value).some((item) => findTask(item, graph))),
  )
  if (fields.length === 0) return undefined
  const items = fields.flatMap(([, value]) => listIn(value))
  return items.flatMap((item) => (/^[^\s,]+(, ?[^\s,]+)+$/.test(item) ? item.split(',') : item.trim() || []))
}

const escaped = (text: string) =>
  text.toLowerCase().replace(/[^\p{L}\p{N}\s]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`)

/** Where the session's text first names each task, by id or whole title. A match with its name comes before all. */
function positionsIn(session: ProposedSession, graph: TaskGraph): Map<Task, number> {
  const { name, objective, criteria } = session
  let text = [objective, ...criteria, ...listIn(session.requirements)].join('\n').toLowerCase()
  const positions = new Map<Task, number>()
  const note = (task: Task | undefined, at: number) =>
    task && positions.set(task, Math.min(at, positions.get(task) ?? at))

  for (const { 1: numbers = '', index } of text.matchAll(NUMBERS))
    for (const id of numbers.match(/\d+(\.\d+)*/g) ?? []) note(graph.byId.get(id), index)
  const phrases = graph.tasks
    .flatMap((task) =>
      [task.title, /^[\d.]+$/.test(task.id) ? '' : task.id].map((phrase) => ({ task, phrase })),
    )
    .filter(({ phrase }) => phrase !== '' && text.includes(phrase.toLowerCase()))
  // The longest go first and are blanked, so that "Add export tests" does not also name "Add export".
  for (const { task, phrase } of phrases.sort((one, other) => other.phrase.length - one.phrase.length)) {
    const whole = new RegExp(`(?<![\\p{L}\\p{N}])${escaped(phrase)}(?![\\p{L}\\p{N}]|\\.\\d)`, 'gu')
    text = text.replace(whole, (found, at: number) => (note(task, at), '\n'.repeat(found.length)))
  }
  const ownName = normalizeName(name)
  for (const task of graph.tasks)
    if ([task.title, task.id, `task ${task.id}`].some((each) => normalizeName(each) === ownName))
      note(task, -1)
  return positions
}

/**
 * For sessions with no field for tasks. Each open task goes to the session that names it soonest, since others may
 * only build on it. A session gets a finished task only if it opens with that and names no open one.
 */
export function inferTasks(sessions: ProposedSession[], graph: TaskGraph): Map<ProposedSession, Task[]> {
  const positions = new Map(sessions.map((session) => [session, positionsIn(session, graph)]))
  const soonest = (task: Task) => {
    const at = Math.min(...[...positions.values()].map((found) => found.get(task) ?? Infinity))
    return sessions.find((session) => positions.get(session)?.get(task) === at)
  }
  return new Map(
    [...positions].map(([session, found]) => {
      const open = [...found.keys()].filter((task) => task.state === 'open' && soonest(task) === session)
      const finished = [...found].filter(([task, at]) => task.state === 'finished' && at <= OPENING_CHARS)
      return [session, open.length > 0 ? open : finished.map(([task]) => task)]
    }),
  )
}
