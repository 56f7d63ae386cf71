// Runs the tasks one at a time, and yields one result for each, whether or not it ran.
import { messageOf } from '../dist/domain/errors.js'
import { Hive } from '../dist/index.js'
import { attempt } from './attempt.js'
import { grade } from './grade.js'
import { COMMAND_SECONDS } from './lab.js'
import { LANGUAGES } from './languages.js'

/** After this many errors in a row, the provider or the set-up is taken to be broken. */
const MAX_ERRORS = 3

async function evaluateTask({ lab, hive, taskTimeout, signal }, task) {
  const { interpreter } = LANGUAGES[task.language]
  if (!(await lab.hasProgram(interpreter))) return { outcome: 'skipped', reason: `${interpreter} is missing` }
  if (signal.aborted) return { outcome: 'not_run', reason: signal.reason }

  const folder = await lab.newFolder(task.name, task.start)
  const limit = new AbortController()
  const timer = setTimeout(() => limit.abort(), taskTimeout * 1000)
  const either = AbortSignal.any([signal, limit.signal])
  const began = Date.now()
  const claim = await attempt(hive, task, folder, either).finally(() => clearTimeout(timer))

  const { verified, remarks, project, model, runs, usage, stopped, error } = claim
  const seconds = Math.round((Date.now() - began) / 1000)
  const facts = { verified, remarks, project, model, runs, folder, usage, seconds }
  // A task that did not get its full time says nothing about the model.
  const wasCutShort = signal.aborted && !limit.signal.aborted && (stopped === 'time_limit' || error)
  if (wasCutShort) return { outcome: 'not_run', reason: signal.reason, ...facts }
  if (error) return { outcome: 'error', reason: error, ...facts }
  return { ...(await grade(lab, task, folder, claim)), ...facts }
}

/** Once `signal` aborts, the tasks that are left are not run, for its reason. */
export async function* evaluate(lab, tasks, { settings, taskTimeout, signal }) {
  const hive = new Hive({ ...settings, env: lab.env, sandbox: 'on', commandTimeout: COMMAND_SECONDS })
  const broken = new AbortController()
  const context = { lab, hive, taskTimeout, signal: AbortSignal.any([signal, broken.signal]) }
  let errors = 0
  try {
    for (const task of tasks) {
      const result = await evaluateTask(context, task).catch((error) => {
        // A missing key or a wrong setting would refuse every task alike.
        if (['setup', 'invalid_input'].includes(error.code)) broken.abort('errors')
        return { outcome: 'error', reason: messageOf(error) }
      })
      errors = result.outcome === 'error' ? errors + 1 : 0
      if (errors >= MAX_ERRORS) broken.abort('errors')
      yield { task: task.name, kind: task.kind, language: task.language, ...result }
    }
  } finally {
    await hive.close()
  }
}
