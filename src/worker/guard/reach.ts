/** Finds the folders and the runs that a step would touch. Its input may come from any workflow, so none is trusted. */
import { z } from 'zod'
import type { Step } from '../../activities/step/context.js'
import type { Activities } from '../../activities/index.js'
import { parseInput } from '../../domain/errors.js'
import { sourceConfigSchema } from '../../domain/research/sources.js'
import { workspaceRefSchema, type WorkspaceRef } from '../../domain/run/input.js'

/** These name a folder or an agent, yet touch no workspace. All but the last may go to any worker of a queue. */
const TOUCH_NO_FOLDER = new Set<string>([
  ...(['callModel', 'compact', 'takePlanStep', 'takePlanProposal', 'openTask', 'assignTasks'] as const),
  ...(['proposeBrief', 'proposeRevision', 'proposeContinuation', 'proposePlan'] as const),
  ...(['queueLedgerClaims', 'aggregateSoFar', 'stopProcesses'] as const),
] satisfies (keyof Activities)[])

const OPEN_AN_AGENT = new Set<string>([
  'openAgent',
  'openPlanner',
  'adoptAgent',
] satisfies (keyof Activities)[])

/** A tree's id becomes an argument of git, which would take `--output=FILE` for an option. */
const tree = z.string().regex(/^(\w[\w-]*)?$/, 'is not the id of a tree')

/** A session's key names files in `.ctx/`. */
const key = z.string().refine((text) => !text.split('/').includes('..'), 'is not the key of a session')

/** The names by which activities take folders, agents, runs and trees. An activity with another must add it here. */
const inputSchema = z
  .object({
    root: z.string(),
    dir: z.string(),
    workspace: z.union([z.string(), workspaceRefSchema]),
    inCopy: workspaceRefSchema,
    makeWorkspace: z.boolean(),
    sources: sourceConfigSchema,
    paths: z.array(z.string()),
    path: z.string(),
    parent: z.string(),
    uid: z.uuid(),
    after: z.uuid(),
    continues: z.object({ uid: z.uuid() }),
    ...{ key, session: key },
    ...{ tree, before: tree, onto: tree, merged: tree },
    candidate: z.object({ from: tree, tree, own: tree, changeId: tree }).partial(),
  })
  .partial()

export interface Reach {
  workspaces: Pick<WorkspaceRef, 'root' | 'copy'>[]
  /** The folder of research. */
  out?: string
  sources?: Partial<z.infer<typeof sourceConfigSchema>>
  /** The other runs whose data it reads. */
  earlier: string[]
}

/** The workspace that an agent was opened in. A research task's own calls use none. */
async function storedWorkspace(name: string, agent: string | undefined, { data }: Step) {
  if (agent === undefined) return undefined
  const { workspace, isResearchTask, subAgent } = await data.spec(agent).shared()
  return name === 'callTool' && isResearchTask && subAgent === 'research' ? undefined : workspace
}

export async function reachOf(name: string, input: unknown, step: Step): Promise<Reach> {
  if (TOUCH_NO_FOLDER.has(name)) return { workspaces: [], earlier: [] }
  const named = parseInput(inputSchema, input, `step ${name}`)
  // A step that opens an agent names its folder or its parent. Any other works where its agent was opened.
  const agent = named.parent ?? (OPEN_AN_AGENT.has(name) ? undefined : named.path)
  const stored = await storedWorkspace(name, agent, step)
  const [workspace, out] =
    named.makeWorkspace && typeof named.workspace === 'string'
      ? [undefined, named.workspace]
      : [named.workspace, named.dir]
  const folders = [named.root, workspace, named.inCopy, stored].filter((each) => each !== undefined)
  const movedTo = folders.length > 0 || out !== undefined ? (step.movedTo ?? []) : []
  return {
    workspaces: [...folders, movedTo]
      .flat()
      .map((each) => (typeof each === 'string' ? { root: each } : each)),
    out,
    sources: named.paths
      ? { ...named.sources, paths: [...named.paths, ...(named.sources?.paths ?? [])] }
      : named.sources,
    earlier: [named.uid, named.after, named.continues?.uid].filter((uid) => uid !== undefined),
  }
}
