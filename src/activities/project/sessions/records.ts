/** What the activities of a session share. */
import { openCtx } from '../../../adapters/project/ctx.js'
import { textOf } from '../../../domain/agent/messages.js'
import { WaggleError } from '../../../domain/errors.js'
import type { ProjectPlan } from '../../../domain/project/plan/index.js'
import { withdrawalReason } from '../../../domain/project/session/rows.js'
import { whyInvalid } from '../../../domain/project/session/summary.js'
import type { Step } from '../../step/context.js'

export interface SessionRef {
  root: string
  key: string
}

export interface SessionStep extends SessionRef {
  /** The step's sequence number within the session, in this run. */
  number: number
  /** The latest node of the session's transcript. */
  head?: string
  /** Set if the session is completed, and is mending checks that it broke: their keys. */
  mends?: string[]
}

/** Throws, which parks the run, if an edit has made the plan invalid since the run started. */
export async function readValidPlan(root: string): Promise<ProjectPlan> {
  const plan = await openCtx(root).readPlan()
  const problem = whyInvalid(plan)
  if (problem !== undefined)
    throw new WaggleError(problem.message, { code: 'invalid_plan', next: problem.next })
  return plan
}

/** Also throws if an empty folder has replaced the workspace, which would merge as a deletion of every file. */
export async function whyWithdrawn({ root, key, mends }: SessionStep): Promise<string | undefined> {
  const plan = await readValidPlan(root)
  return mends ? undefined : withdrawalReason(plan, key)
}

export async function lastReply({ head }: SessionStep, { data }: Step): Promise<string> {
  const node = head === undefined ? undefined : await data.node(head).read()
  return node?.kind === 'turn' ? textOf(node.reply.parts) : ''
}
