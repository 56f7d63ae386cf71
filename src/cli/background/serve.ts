/** The background process of a detached run. */
import {
  registerDetached,
  type DetachedProcess,
  type Follower,
  type Hive,
  type RunResult,
} from '../../client/index.js'
import { shellWord } from '../../domain/text.js'
import { envOf } from '../open-hive.js'
import { sendHandoff } from './handoff.js'
import type { CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'
import { bold, cyan, factLines, lines } from '../views/style.js'

function detachedReport(
  { kind, url }: RunResult,
  { runId, log, process: { pid } }: DetachedProcess,
): CommandResult {
  const run = shellWord(runId)
  const next = `waggle show ${run} --follow`
  return {
    json: { runId, kind, status: 'running', log, pid, next, url },
    text: lines(
      cyan(`● ${bold(clean(runId))} is running in the background`),
      factLines({ Log: log, Watch: next, Pause: `waggle pause ${run}` }),
    ),
  }
}

/** Runs `work`, and lets the foreground process exit once the run has started. Keeps serving while the run waits for a person. */
export async function serveDetached<Result>(
  hive: Hive,
  { log, stopServing }: { log: string; stopServing: () => void },
  work: (follower: Follower) => Promise<Result>,
): Promise<Result> {
  let unregister: (() => Promise<void>) | undefined
  const onUnderWay = async (runId: string) => {
    const registration = await registerDetached(envOf(hive), { runId, log })
    unregister = registration.unregister
    await sendHandoff(
      detachedReport(await hive.get(runId).status(), registration.recorded),
      unregister !== undefined,
    )
    // Another detached process already serves this run.
    if (!unregister) stopServing()
  }
  try {
    return await work({ stay: true, onUnderWay })
  } finally {
    await unregister?.()
  }
}
