/** A run's sources: where they are stored, how they stand against the plan on disk, and whether they can be planned. */
import { basename } from 'node:path'
import { tasksInBrief, withFinishedSessions } from '../../domain/project/sources/brief.js'
import { chooseFewer, tally } from '../../domain/project/sources/combine.js'
import { TaskGraph } from '../../domain/project/sources/graph.js'
import { planSourcesSchema, unusable, type PlanSources } from '../../domain/project/sources/model.js'
import { sourcesPrompt } from '../../domain/project/sources/prompt.js'
import type { ImportedSources } from '../../domain/project/sources/review.js'
import type { Settings } from '../../domain/run/settings.js'
import { count } from '../../domain/text.js'
import { contextWindow } from '../models/window.js'
import type { Env } from '../secrets.js'
import type { Store } from '../store/store.js'
import { openCtx } from './ctx.js'

const MAX_SOURCE_CHARS = 400_000
/** At three characters a token, half of the window. The planner needs the rest to explore and to reply. */
const CHARS_PER_WINDOW_TOKEN = 1.5

export const storedSources = (store: Store, uid: string) =>
  store.step(uid, ['plan sources'], planSourcesSchema)

/** Finds the sessions that hold each task, by their briefs. */
export async function matchToPlan(sources: PlanSources, root: string): Promise<ImportedSources> {
  const listed = new TaskGraph(sources.tasks)
  const ctx = openCtx(root)
  const sessionTasks = []
  for (const session of sources.tasks.length > 0 ? (await ctx.readPlan()).sessions : [])
    sessionTasks.push({ session, tasks: tasksInBrief((await ctx.readBrief(session.key)) ?? '', listed) })
  const graph = withFinishedSessions(listed, sessionTasks)
  return {
    sources,
    graph,
    sessionTasks: sessionTasks.map(({ session, tasks }) => ({
      session,
      tasks: tasks.flatMap(({ id }) => graph.byId.get(id) ?? []),
    })),
  }
}

/** The sources as the planner is shown them. `limit` is what its window allows. */
export async function promptOf(
  { sources, graph, sessionTasks }: ImportedSources,
  settings: Settings,
  env: Env,
) {
  const window = await contextWindow(settings.planModel ?? settings.model ?? '', settings, env)
  const limit = Math.floor(Math.min(MAX_SOURCE_CHARS, (window ?? Infinity) * CHARS_PER_WINDOW_TOKEN))
  return { text: sourcesPrompt(sources, graph, sessionTasks, limit), limit }
}

/** Throws if nothing is left to plan, or the planner could not read it all. */
export async function requirePlannable(sources: PlanSources, root: string, settings: Settings, env: Env) {
  const imported = await matchToPlan(sources, root)
  const { documents, paths } = sources
  const names = paths.join(', ')
  const name = basename(paths[0] ?? '').split('#')[0] ?? ''
  if (documents.length === 0 && imported.graph.openLeaves.length === 0)
    throw unusable(
      names,
      `No task is open (${tally(imported.graph.tasks)}). Reopen one, or name a deferred one as in ${name}#ID.`,
    )

  const { text, limit } = await promptOf(imported, settings, env)
  if (text.length <= limit) return
  const fewer =
    documents.length > 0 ? 'Give only the part that is to be built now.' : chooseFewer(name, sources.tasks)
  const cause =
    limit < MAX_SOURCE_CHARS
      ? `the planner's context window has room for ${limit.toLocaleString('en-US')}. ${fewer} Or plan with a model that has a larger window.`
      : `the limit is ${limit.toLocaleString('en-US')}. ${fewer}`
  throw unusable(names, `That is ${count(text.length, 'character')} to read, and ${cause}`)
}
