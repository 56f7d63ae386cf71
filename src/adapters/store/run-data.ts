import { z } from 'zod'
import { instructionFileSchema } from '../../domain/agent/instructions.js'
import { agentSpecSchema, type AgentSpec } from '../../domain/agent/spec.js'
import { nodeSchema, toolResultSchema, type Thread } from '../../domain/agent/transcript.js'
import { checkResultSchema } from '../../domain/checks/result.js'
import { usageSchema } from '../../domain/run/usage.js'
import { hashOf } from '../hash.js'
import { stepKey, type Store } from './store.js'

const agentRecordSchema = z.object({
  path: z.string(),
  /** Set if this usage counts towards another task or agent: the path of that one. */
  partOf: z.string().optional(),
  head: z.string().optional(),
  usage: usageSchema,
  at: z.string(),
})
export type AgentRecord = z.infer<typeof agentRecordSchema>

/** The keys of a run's stored data. Children use the root run's uid, so a run is one folder. */
export function runData(store: Store, uid: string) {
  const entry = <Value>(key: string, schema: z.ZodType<Value>) => store.entry(`runs/${uid}/${key}`, schema)
  const node = (head: string) => entry(`steps/${head}`, nodeSchema)
  const record = (path: string) => entry(`agents/${hashOf(path)}`, agentRecordSchema)
  const turnAfter = (path: string, { head, inbox }: Thread) => stepKey(uid, [path, head, inbox])

  /** Follows the turns after the recorded head. The key of a turn with an empty inbox derives from its parent, so most are not recorded. */
  async function latest(stored: AgentRecord): Promise<AgentRecord> {
    if (stored.head === undefined || stored.partOf !== undefined) return stored
    const head = turnAfter(stored.path, { head: stored.head, inbox: [] })
    const next = await node(head).read()
    return next?.kind === 'turn' ? latest({ ...stored, head, usage: next.spent, at: next.at }) : stored
  }

  return {
    uid,
    spec: (path: string) => entry(`specs/${hashOf(path)}`, agentSpecSchema),
    async changeSpecs(change: (spec: AgentSpec) => AgentSpec): Promise<void> {
      for (const name of await store.blobs.list(`runs/${uid}/specs`)) {
        const spec = entry(`specs/${name}`, agentSpecSchema)
        await spec.write(change(await spec.require()))
      }
    },
    node,
    turnAfter,
    /** A head hashes the run, the agent and the transcript so far, so a head and an index identify one tool call. */
    result: (head: string, index: number) => entry(`steps/${head}.${index}`, toolResultSchema),
    /** Returns false if the call was started before. It writes two markers, so that losing one cannot repeat the call. */
    async markStarted(head: string, index: number): Promise<boolean> {
      const first = entry(`steps/${head}.${index}.started`, z.literal(true))
      if (!(await first.create(true))) return false
      return entry(`started/${head}.${index}`, z.literal(true))
        .create(true)
        .catch(async (error: unknown) => {
          await first.remove()
          throw error
        })
    },
    /** The stored result of one run of a check. `session` is the check's owner. */
    check: (session: string, number: number | string) =>
      store.step(uid, ['session', session, number, 'check'], checkResultSchema),
    /** The version of each file that an agent last saw, by its path in the workspace. */
    seenFiles: (path: string) => entry(`seen/${hashOf(path)}`, z.array(z.tuple([z.string(), z.string()]))),
    /** For each changed file that an agent is reading again: the version, and the last line read with no gap. */
    rereadFiles: (path: string) =>
      entry(`reread/${hashOf(path)}`, z.array(z.tuple([z.string(), z.tuple([z.string(), z.number()])]))),
    /** The AGENTS.md files of the subfolders that an agent last worked in, in the turn `head`. */
    instructions: (path: string) =>
      entry(
        `instructions/${hashOf(path)}`,
        z.object({ head: z.string(), files: z.array(instructionFileSchema) }),
      ),
    plan: (hash: string) => entry(`plans/${hash}`, z.string()),
    /** The hash of each session's brief, as it was when a project's plan was put to review. */
    reviewedBriefs: (hash: string) => entry(`briefs/${hash}`, z.record(z.string(), z.string())),
    /** Each agent's latest head and spend. */
    agent: (path: string) => ({
      read: () =>
        record(path)
          .read()
          .then((stored) => stored && latest(stored)),
      write: (stored: AgentRecord) => record(path).write(stored),
    }),
    agents: async () =>
      Promise.all((await store.readAll(`runs/${uid}/agents`, agentRecordSchema)).map(latest)),
  }
}
export type RunData = ReturnType<typeof runData>
