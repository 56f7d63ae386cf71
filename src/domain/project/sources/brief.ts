/** The sections of a brief that code copies from the sources. Their text is fenced, so none of it is read as a heading or a check. */
import { oneLine, paragraphs, shortList } from '../../text.js'
import { hashHeadingOf } from '../markdown-scanner.js'
import { fenced, linesOf, outlineOf, sectionText, setSection } from '../markdown.js'
import { isFinished, type Session } from '../plan/index.js'
import type { TaskGraph } from './graph.js'
import { labelOfTask, type Task } from './model.js'
import type { Part } from './parts.js'

const TASKS = 'Imported Tasks'
const QUOTES = 'Source Text'

/** A session of the plan on disk, with the tasks that its brief holds. */
export interface SessionTasks {
  session: Session
  tasks: Task[]
}

/** The title is part of it, since another list has the same ids. */
const headingOf = ({ id, title }: Task): string => `### Task ${id}: ${title}`

export function tasksInBrief(brief: string, { tasks }: TaskGraph): Task[] {
  const titles = new Set(outlineOf(linesOf(sectionText(brief, TASKS) ?? '')).map(({ title }) => title))
  return titles.size === 0
    ? []
    : tasks.filter((task) => titles.has(hashHeadingOf(headingOf(task))?.title ?? ''))
}

/** Counts a task as finished once all sessions that hold it are, since nothing updates the list itself. */
export function withFinishedSessions(graph: TaskGraph, sessionTasks: SessionTasks[]): TaskGraph {
  const unfinished = new Set(sessionTasks.flatMap(({ session, tasks }) => (isFinished(session) ? [] : tasks)))
  const changes = sessionTasks.flatMap(({ session, tasks }) =>
    tasks
      .filter((task) => !unfinished.has(task))
      .map((task) => [task, { status: `${session.status} as ${session.key}`, state: 'finished' }] as const),
  )
  return graph.with(new Map(changes))
}

function describeTask(task: Task, held: Task[], graph: TaskGraph): string {
  const children = graph.childrenOf(task)
  const listed = (label: string, tasks: Task[]) =>
    tasks.length > 0 && `${label}: ${shortList(tasks.map(labelOfTask))}.`
  const isHeld = held.includes(task)
  return paragraphs(
    isHeld ? headingOf(task) : `### Part of ${task.id}: ${task.title}`,
    !isHeld && 'This is for context. Only those of its subtasks that are given below are yours.',
    isHeld && !/^(pending|open)$/.test(task.status) && `Its status in the list: ${task.status}.`,
    listed(
      'Subtasks that are not to be done again',
      children.filter(({ state }) => state === 'finished'),
    ),
    isHeld &&
      listed(
        'Subtasks that are not yours',
        children.filter((child) => child.state !== 'finished' && !held.includes(child)),
      ),
    task.text && fenced(task.text, 'text'),
  )
}

function tasksSection(held: Task[], graph: TaskGraph): string {
  const shown = new Set(held.flatMap((task) => [...graph.ancestorsOf(task).reverse(), task]))
  return paragraphs(
    held.length === 0
      ? 'None.'
      : "From the user's task list. Do all of each, unless the objective names only a part of it.",
    ...[...shown].map((task) => describeTask(task, held, graph)),
  )
}

const quotesSection = (parts: Part[]): string =>
  paragraphs(
    'From the documents that the plan was made from, for reference. Other sessions do the rest of what they ask.',
    ...parts.map(
      ({ name, number, text }) => `### From ${oneLine(name)}, part ${number}\n\n${fenced(text, 'text')}`,
    ),
  )

/** Leaves a brief alone that has these tasks already, since the user may have edited their text. */
export function withTasks(brief: string, held: Task[], graph: TaskGraph, isRewritten: boolean): string {
  const present = tasksInBrief(brief, graph)
  const isSame = present.length === held.length && held.every((task) => present.includes(task))
  return isSame && !(isRewritten && held.length > 0)
    ? brief
    : setSection(brief, TASKS, tasksSection(held, graph))
}

export const withQuotes = (brief: string, parts: Part[], isRewritten: boolean): string =>
  parts.length > 0 && (isRewritten || sectionText(brief, QUOTES) === undefined)
    ? setSection(brief, QUOTES, quotesSection(parts))
    : brief

/** For a brief that replaces `earlier`, perhaps in a run that does not have the sources. */
export const withSourcesOf = (earlier: string, brief: string): string =>
  [TASKS, QUOTES].reduce((text, title) => {
    const body = sectionText(earlier, title)
    return body ? setSection(text, title, body) : text
  }, brief)
