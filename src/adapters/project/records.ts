/** The store entries of a project run. */
import { z } from 'zod'
import { checkResultSchema } from '../../domain/checks/result.js'
import { checksSchema } from '../../domain/project/session/checks.js'
import { finalVerdictsSchema } from '../../domain/project/session/final.js'
import { sessionOutcomeSchema } from '../../domain/project/session/outcome.js'
import { hashOf } from '../hash.js'
import type { Store } from '../store/store.js'
import { openCtx } from './ctx.js'
import { setRows, type SessionUpdate } from './rows.js'

export interface RunStore {
  store: Store
  uid: string
}

export function projectRecords(root: string, { store, uid }: RunStore) {
  const [project, run] = [`projects/${hashOf(root)}`, `runs/${uid}/project`]
  return {
    /** The checks that this run started with. */
    pinnedChecks: store.entry(`${run}/checks`, checksSchema),
    /** By session, the executor that its brief named when this run started. */
    pinnedExecutors: store.entry(`${run}/executors`, z.record(z.string(), z.string())),
    /** The checks as the user approved them. Kept across runs while a session may have changed one in a brief. */
    approvedChecks: store.entry(`${project}/checks`, checksSchema),
    /** Keys of the sessions that a run set to `waiting` for a question. The user may have set others. */
    askingSessions: store.entry(`${project}/asking`, z.array(z.string())),
    /** The workspace when the run began, and the branch that it commits to. */
    start: store.entry(`${run}/start`, z.object({ tree: z.string(), ref: z.string().optional() })),
    lastCheck: (key: string) => store.entry(`${run}/last-checks/${hashOf(key)}`, checkResultSchema),
    /** Marks a tree on which a command has passed, from which a later failure is traced. */
    pass: (command: string, tree: string) =>
      store.entry(`${run}/passes/${hashOf(`${tree} ${command}`)}`, z.literal(true)),
    /** The latest results of all checks on the final tree. */
    finalVerdicts: store.entry(`${run}/final`, finalVerdictsSchema),
    outcome: (key: string) => store.entry(`${run}/endings/${hashOf(key)}`, sessionOutcomeSchema),
    outcomes: () => store.readAll(`${run}/endings`, sessionOutcomeSchema),
  }
}

export async function changeRows(root: string, rows: SessionUpdate[], run: RunStore, lastAction?: string) {
  const askingSessions = (await projectRecords(root, run).askingSessions.read()) ?? []
  return setRows(openCtx(root), rows, { asking: askingSessions, lastAction })
}
