// Gives one task or goal to Waggle, and reports what Waggle says of the result.
import { checkCommandOf, withCheckCommand } from '../dist/domain/project/files/brief.js'
import { PROJECT_CHECK } from '../dist/domain/project/session/checks.js'
import { totalUsage } from '../dist/domain/run/usage.js'
import { readProject, Workspace } from '../dist/index.js'

const PLAN = '.ctx/plan.md'

/** The reasons to park that count against the model. Any other is a failure of the provider or the set-up. */
const MODEL_FAILURES = [
  'max_turns',
  'no_reply',
  'bad_output',
  'repeated_failure',
  'invalid_plan',
  'context_overflow',
  'filtered',
  'history_full',
]

/** `{ stopped }` where the model did not finish, `{ error }` where something else failed, and else `{}`. */
function endOf({ status, interrupted, error, project }, { timedOut, unanswered }) {
  if (status === 'complete') return {}
  if (status === 'needs_input') return { stopped: 'asked' }
  if (status === 'failed') {
    if (project?.counts.blocked > 0) return { stopped: 'blocked' }
    return project?.counts.remaining === 0 ? { stopped: 'final_checks' } : { error }
  }
  if (timedOut && interrupted?.reason === 'cancelled')
    return unanswered ? { error: `time_limit: ${unanswered}` } : { stopped: 'time_limit' }
  if (MODEL_FAILURES.includes(interrupted?.reason)) return { stopped: interrupted.reason }
  return {
    error: interrupted ? `${interrupted.reason}: ${interrupted.message}` : `The run is still ${status}.`,
  }
}

async function attemptTask({ hive, task, options, settle }) {
  const result = await settle(hive.run(task.text, { ...options, check: task.visible.command }))
  return { verified: result.verified === true, remarks: result.remarks ?? [] }
}

async function attemptProject({ hive, task, options: given, settle }) {
  const { workspace } = given
  const { command } = task.visible
  const options = {
    ...given,
    onPlan: () => ({ decision: 'approve' }),
    // The project's check fails before any work, and Waggle asks about that. A model's question gets no answer.
    onQuestion: ({ agent }) => (agent === PROJECT_CHECK ? 'Go on' : undefined),
  }
  const goal = `${task.text}\n\nThe tests are already there. The project's check is \`${command}\`.`
  const planned = await settle(hive.planProject(goal, options))
  const { missing, errors } = await readProject(workspace)
  const validPlan = planned.status === 'complete' && !missing && errors.length === 0

  let result
  if (validPlan) {
    // "Verified" must be about the visible check, whichever one the planner proposed.
    workspace.write(PLAN, withCheckCommand(workspace.read(PLAN), command))
    result = await settle(hive.runProject(options))
  }
  const sessions = result?.project?.sessions ?? []
  const verified = sessions.filter((session) => session.verified)
  const { counts } = await readProject(workspace)
  return {
    verified: result?.status === 'complete' && verified.length > 0,
    remarks: [...new Set(sessions.flatMap(({ remarks }) => remarks))],
    sessionChecks: verified.map(({ key }) => checkCommandOf(workspace.read(`.ctx/sessions/${key}/brief.md`))),
    project: { validPlan, sessions: counts.total, sessionsCompleted: counts.completed },
  }
}

/** Aborting `signal` cancels the run. No run is left open. */
export async function attempt(hive, task, folder, signal) {
  const results = []
  let end
  // Tells a provider that is down or silent from a model that uses up its time.
  let unanswered = 'The model gave no reply.'
  function onEvent(event) {
    if (event.type === 'retry') unanswered = event.message
    if (['text', 'reasoning', 'model_end'].includes(event.type)) unanswered = undefined
  }
  async function settle(running) {
    const result = await running
    end = endOf(result, { timedOut: signal.aborted, unanswered })
    results.push(result.open ? await hive.cancel(result.runId) : result)
    return result
  }

  const options = { workspace: new Workspace({ root: folder }), signal, onEvent }
  const claim = await (task.kind === 'project' ? attemptProject : attemptTask)({
    hive,
    task,
    options,
    settle,
  })
  return {
    ...claim,
    ...end,
    model: results[0].model,
    runs: results.map(({ runId }) => runId),
    usage: totalUsage(results.map(({ usage }) => usage)),
  }
}
