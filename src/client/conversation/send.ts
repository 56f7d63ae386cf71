/** Gives a user's text to the run that should take it, whatever state the conversation is in. */
import { commands } from '../../domain/commands.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { personText } from '../../domain/run/input.js'
import { settingsOf } from '../../domain/run/settings.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import { resume } from '../runs/control.js'
import { sendAnswer, sendDecision } from '../runs/replies.js'
import { readRun, type RunView } from '../runs/view.js'
import { requireResumable } from '../workers/resume.js'
import type { Launch } from '../start/launch.js'
import { requireNoImages } from '../start/preflight.js'
import { startRun } from '../start/start-run.js'
import { prepareFollowUp } from './follow-up.js'
import type { SendOptions } from './options.js'
import { latestTurn } from './turns.js'

type Prepared = Launch | { resumes: string }

/** The answer to the run's first question, a revision of its plan, or else a note. */
async function sendToOpenRun(context: ClientContext, view: RunView, text: string, options: SendOptions) {
  const { runId, questions = [], planHash, phase } = view
  const wantsCopy = options.isolated === true && !view.isolated
  const wantsNewRun =
    options.id ?? options.check ?? (wantsCopy || (options.plan === true && phase === 'executing'))
  if (wantsNewRun && !options.isInteractive)
    throw new WaggleError(
      `Run ${runId} is still open, so the text would be a note to it, which takes no id, check, plan or copy. Send it without those, or cancel the run first.`,
      { code: 'conflict', next: commands.cancel(runId) },
    )
  await requireResumable(context, runId, settingsOf(options))
  if (options.asNote) await sendAnswer(context, runId, { answer: text, asNote: true })
  else if (planHash !== undefined && questions.length === 0)
    await sendDecision(context, runId, { decision: 'revise', notes: text, planHash })
  else await sendAnswer(context, runId, { answer: text, questionId: questions[0]?.id })
  return { resumes: runId }
}

async function prepareText(
  context: ClientContext,
  server: Server,
  view: RunView,
  text: string,
  options: SendOptions,
): Promise<Prepared> {
  if (view.open || view.kind === 'research') requireNoImages(view, options)
  if (view.kind === 'research' && view.status !== 'needs_input') {
    const { prepareContinuation } = await import('../research/continuation.js')
    const job = { ...settingsOf(options), model: options.model ?? view.model, id: options.id }
    return prepareContinuation(context, view.workspace ?? '.', text, job)
  }
  if (view.open) return sendToOpenRun(context, view, text, options)
  if (view.kind !== 'project') return prepareFollowUp(context, server, view, text, options)
  throw new WaggleError(
    `Run ${view.runId} is a project run that has ended, and has no conversation to continue. Revise the project's plan instead.`,
    { code: 'run_ended', next: commands.projectPlan },
  )
}

/** Sends the text or prepares its run, and calls `goOn` with that. It starts again if the run ends or gets a follow-up meanwhile. */
export function sendText<Result>(
  context: ClientContext,
  runId: string,
  text: string,
  options: SendOptions,
  goOn: (prepared: Prepared) => Promise<Result>,
): Promise<Result> {
  parseInput(personText, text, 'text')
  return context.connected(async (server) => {
    const view = await latestTurn(server, await readRun(server, runId))
    try {
      return await goOn(await prepareText(context, server, view, text, options))
    } catch (error) {
      if (!(error instanceof WaggleError) || !['conflict', 'run_ended'].includes(error.code)) throw error
      const now = await latestTurn(server, await readRun(server, view.runId))
      if (now.uid === view.uid && now.open === view.open) throw error
      return sendText(context, now.runId, text, options, goOn)
    }
  })
}

/** Gives the id of the run that takes the text, once that run is served. */
export const send = (
  context: ClientContext,
  runId: string,
  text: string,
  options: SendOptions,
): Promise<string> =>
  sendText(context, runId, text, options, async (prepared) => {
    if (!('resumes' in prepared)) return startRun(context, prepared)
    await resume(context, prepared.resumes, settingsOf(options))
    return prepared.resumes
  })
