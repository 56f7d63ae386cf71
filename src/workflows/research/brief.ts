import type { Brief } from '../../domain/research/brief/index.js'
import type { Plan } from '../../domain/run/memo.js'
import { describeAnswer } from '../../domain/run/questions.js'
import type { Decision } from '../../domain/run/signals.js'
import { oneLine } from '../../domain/text.js'
import { refusal } from '../run/lifecycle.js'
import { repaired } from '../run/repair.js'
import { StepFailed } from '../run/step.js'
import { FAIL_ON_BAD_INPUT, type ResearchRun } from './research-run.js'

/** Has the model write a brief. It may ask the user one clarifying question first. */
async function draftBrief({ run, ledgerRef, state }: ResearchRun): Promise<Brief> {
  for (;;) {
    const { clarifying } = state
    if (clarifying)
      clarifying.answered ??= describeAnswer(clarifying.ask, await run.ask('brief', clarifying.ask))
    const answered = clarifying?.answered
    const draft = await repaired(run, 'brief', (repair) =>
      run.anywhere('model: write the brief').proposeBrief({ ...ledgerRef, repair, answered }),
    )
    if ('brief' in draft) return draft.brief
    state.clarifying = { ask: draft.ask }
  }
}

async function readScope(research: ResearchRun): Promise<Plan> {
  const { standing: status, scope } = await research.run
    .onHost('read the brief')
    .readScope(research.ledgerRef)
  research.update(status)
  return scope
}

async function revise(research: ResearchRun, notes: string) {
  const { run, ledgerRef } = research
  if (!research.hasModel)
    return run.onHost('revise the brief', FAIL_ON_BAD_INPUT).reviseBrief({ ...ledgerRef, notes })
  const brief = await repaired(run, 'revised brief', (repair) =>
    run
      .anywhere('model: revise the brief', FAIL_ON_BAD_INPUT)
      .proposeRevision({ ...ledgerRef, repair, notes }),
  )
  return run.onHost('write the brief').setBrief({ ...ledgerRef, brief })
}

async function approve(research: ResearchRun, { plan: edited, notes }: Decision) {
  const status = await research.run
    .onHost('apply the approved scope', FAIL_ON_BAD_INPUT)
    .approveScope({ ...research.ledgerRef, edited })
  if (notes !== undefined) research.state.notes.push(notes)
  return status
}

/** Runs one review. An approval advances the phase, and a revision does not. Returns false on a rejection. */
export async function reviewScope(research: ResearchRun): Promise<boolean> {
  const { run } = research
  if (!research.status.hasBrief) {
    const brief = await research.continuingAsNew(() => draftBrief(research))
    research.state.clarifying = undefined
    research.update(await run.onHost('write the brief').setBrief({ ...research.ledgerRef, brief }))
  }
  const shown = run.planUnderReview ?? (await readScope(research))
  const decision = await run.review(shown, () => research.continueAsNew())
  if (decision.decision === 'reject') return false

  const current = await readScope(research)
  if (current.hash !== shown.hash) {
    run.notice('state/brief.json was edited during the review, and the research follows the edit.')
    run.showPlan(current)
  }
  try {
    const isApproved = decision.decision === 'approve'
    research.update(await (isApproved ? approve(research, decision) : revise(research, decision.notes ?? '')))
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    run.notice(`The scope is unchanged, and waits for review again. ${error.message}`)
  }
  return true
}

/** Starts the next pass with the first queued context. Continuation flags that the user set take precedence. */
export async function startNextPass(research: ResearchRun): Promise<void> {
  const { run, state, input } = research
  const { standing: status, isFlagged } = await run.onHost('read the brief').readRequest(research.ledgerRef)
  research.update(status)
  const [context] = state.queue
  const proposal =
    context !== undefined && research.hasModel && !isFlagged
      ? await repaired(run, 'change of scope', (repair) =>
          run
            .anywhere('model: change the scope')
            .proposeContinuation({ ...research.ledgerRef, repair, context }),
        )
      : undefined
  try {
    const steps = run.onHost('start the continuation', FAIL_ON_BAD_INPUT)
    research.update(
      await steps.beginContinuation({ ...research.ledgerRef, context, proposal, depth: input.depth }),
    )
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    const message = `The continuation "${oneLine(context ?? '', 200)}" was not started. ${error.message}`
    if (!state.ending) throw refusal(message)
    run.notice(message)
  }
  if (context !== undefined) state.queue.shift()
  state.wantsMore = false
}
