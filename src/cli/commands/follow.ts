import { shellWord } from '../../domain/text.js'
import { stopReport } from '../foreground/attend.js'
import { hiveFor } from '../open-hive.js'
import { EXIT, type CommandResult } from '../exit.js'
import { Progress } from '../terminal/progress.js'
import { screen } from '../terminal/screen.js'
import { lines } from '../views/style.js'
import { statusView } from '../views/run.js'

export default async function follow(runId: string): Promise<CommandResult> {
  const leave = new AbortController()
  process.once('SIGINT', () => leave.abort())
  const run = (await hiveFor()).get(runId)
  const progress = new Progress()
  const result = await run
    .wait({ stay: true, until: leave.signal, onEvent: (event) => progress.show(event) })
    .finally(() => screen.release())
  if (!leave.signal.aborted) return stopReport(result, {})
  const again = `The run is left as it is. To watch again: waggle show ${shellWord(runId)} --follow`
  return { json: result, text: lines(statusView(result), again), code: EXIT.done }
}
