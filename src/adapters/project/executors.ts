import { executorOf } from '../../domain/project/files/brief-executor.js'
import type { Session } from '../../domain/project/plan/index.js'
import type { NamedExecutors } from '../../domain/project/session/executors.js'
import { openCtx } from './ctx.js'

export async function readExecutors(root: string, sessions: Session[]): Promise<NamedExecutors> {
  const ctx = openCtx(root)
  const named: NamedExecutors = {}
  for (const { key } of sessions.filter(({ status }) => status !== 'skipped')) {
    const name = executorOf((await ctx.readBrief(key)) ?? '')
    if (name !== undefined) named[key] = name
  }
  return named
}
