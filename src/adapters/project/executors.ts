import { executorOf } from '../../domain/project/files/brief-executor.js'
import type { Session } from '../../domain/project/plan/index.js'
import { whyUnknown, type NamedExecutors } from '../../domain/project/session/executors.js'
import type { Settings } from '../../domain/run/settings.js'
import { openCtx } from './ctx.js'

/** A run that enables no executor ignores an unknown name, since a brief may speak of some other executor. */
export async function readExecutors(
  root: string,
  sessions: Session[],
  settings: Settings,
): Promise<NamedExecutors> {
  const ctx = openCtx(root)
  const named: NamedExecutors = {}
  for (const { key } of sessions.filter(({ status }) => status !== 'skipped')) {
    const name = executorOf((await ctx.readBrief(key)) ?? '')
    if (name === undefined || (settings.executor === undefined && whyUnknown(key, name))) continue
    named[key] = name
  }
  return named
}
