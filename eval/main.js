// npm run eval [-- FLAGS]. See docs/guide/eval.md.
import { messageOf } from '../dist/domain/errors.js'
import { readFlags } from './flags.js'
import { openLab } from './lab.js'
import { jsonReport, textReport } from './report.js'
import { summarize } from './summary.js'

const { tasks, model, effort, maxTurns, taskTimeout, timeout, json, keep } = readFlags()
const settings = Object.fromEntries(
  Object.entries({ model, effort, maxTurns }).filter(([, value]) => value !== undefined),
)
const report = json ? jsonReport : textReport
// Loaded after the flags, since Temporal's SDK would slow `--help`.
const { evaluate } = await import('./evaluate.js')

const stop = new AbortController()
function interrupt() {
  stop.abort('interrupted')
  process.exitCode = 130
}
// The server is detached, so it would outlive a process that died of a signal or a closed pipe.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt)
process.stdout.on('error', interrupt)
if (timeout) setTimeout(() => stop.abort('total_time_limit'), timeout * 1000).unref()

const lab = await openLab()
try {
  const tasksReadable = await lab.canReadTasks()
  if (tasksReadable)
    console.error('Warning: on this machine, an agent that looks for the hidden checks can read them.')

  // Started here, so that it takes none of the first task's time.
  await lab.startServer()
  const results = []
  report.begin()
  for await (const result of evaluate(lab, tasks, { settings, taskTimeout, signal: stop.signal })) {
    results.push(result)
    report.result(result)
  }
  const summary = summarize(results)
  report.summary({ ...summary, settings: { ...settings, taskTimeout, timeout }, tasksReadable })
  if (summary.all.error > 0) process.exitCode ??= 1
} catch (error) {
  console.error(messageOf(error))
  process.exitCode = 1
} finally {
  const command = `WAGGLE_HOME=${lab.env.WAGGLE_HOME} node dist/cli/main.js`
  if (keep)
    console.error(`\nKept ${lab.root}\nIts runs: ${command} list\nTo stop its server: ${command} down`)
  else await lab.close()
}
