import { resolve } from 'node:path'
import type { Hive } from '../client/index.js'
import { WaggleError } from '../domain/errors.js'
import type { WorkspaceFlags } from './flags/common.js'

/** The run that a command names, or else the one that started last in the workspace. */
export async function runOrLatest(
  hive: Hive,
  runId: string | undefined,
  { workspace = '.' }: WorkspaceFlags,
): Promise<string> {
  if (runId !== undefined) return runId
  const { runs } = await hive.list({ workspace })
  const [latest] = runs.toSorted((a, b) => b.startedAt.localeCompare(a.startedAt))
  if (latest) return latest.runId
  throw new WaggleError(
    `There is no run in ${resolve(workspace)} yet. Start one with \`waggle run\`, or name one that \`waggle list\` shows.`,
    { code: 'not_found' },
  )
}
