/** The background process of a detached run. */
import { homeStore } from '../../adapters/store/store.js'
import { becomeKeeper, unregister, type DetachedProcess } from '../../client/follow/detached.js'
import type { Engine } from '../../client/engine.js'
import type { Follower } from '../../client/follow/follow.js'
import type { RunResult } from '../../client/runs/result.js'
import type { RunView } from '../../client/runs/view.js'
import { shellWord } from '../../domain/text.js'
import { handBack } from './handoff.js'
import type { CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'
import { bold, cyan, factLines, lines } from '../views/style.js'

function detachedReport(
  { kind, url }: RunView,
  { runId, log, process: { pid } }: DetachedProcess,
): CommandResult {
  const run = shellWord(runId)
  const next = `waggle show ${run} --follow`
  return {
    json: { runId, kind, status: 'running', log, pid, next, url },
    text: lines(
      cyan(`● ${bold(clean(runId))} goes on in the background`),
      factLines({ Log: log, Watch: next, Pause: `waggle pause ${run}` }),
    ),
  }
}

/** Does `work`, lets the foreground go once the run is under way, and stays while the run waits for a person. */
export async function serveDetached(
  engine: Engine,
  { log, leave }: { log: string; leave: () => void },
  work: (follower: Follower) => Promise<RunResult>,
): Promise<RunResult> {
  const store = homeStore(engine.env)
  let mine: DetachedProcess | undefined
  const onUnderWay = async (view: RunView) => {
    const embedded = await engine.connected((server) => Promise.resolve(server.embedded))
    const keeper = await becomeKeeper(store, { runId: view.runId, log, embedded })
    if (keeper.log === log) mine = keeper
    await handBack(detachedReport(view, keeper), mine !== undefined)
    if (!mine) leave()
  }
  try {
    return await work({ stay: true, onUnderWay })
  } finally {
    if (mine) await unregister(store, mine)
  }
}
