import { shellWord } from '../../domain/text.js'
import { reportStop } from '../foreground/follow-run.js'
import { hiveFor } from '../open-hive.js'
import { EXIT, type CommandResult } from '../exit.js'
import { Progress } from '../terminal/progress.js'
import { screen } from '../terminal/screen.js'
import { lines } from '../views/style.js'
import { statusView } from '../views/run.js'

export default async function follow(runId: string): Promise<CommandResult> {
  const stopWatching = new AbortController()
  process.once('SIGINT', () => stopWatching.abort())
  const hive = await hiveFor()
  const run = hive.get(runId)
  const progress = new Progress({ diffOf: ({ callId }) => run.callDiff(callId) })
  const result = await run
    .wait({ stay: true, until: stopWatching.signal, onEvent: (event) => void progress.show(event) })
    .finally(() => progress.shown.then(() => screen.release()))
  if (!stopWatching.signal.aborted) return reportStop(hive, result, {})
  const again = `Stopped watching. The run is not affected. To watch again: waggle show ${shellWord(runId)} --follow`
  return { json: result, text: lines(statusView(result), again), code: EXIT.done }
}
