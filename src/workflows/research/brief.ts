import type { Brief } from '../../domain/research/brief/index.js'
import type { Plan } from '../../domain/run/memo.js'
import { describeAnswer } from '../../domain/run/questions.js'
import type { Decision } from '../../domain/run/signals.js'
import { oneLine } from '../../domain/text.js'
import { refusal } from '../run/lifecycle.js'
import { repaired } from '../run/repair.js'
import { StepFailed } from '../run/run.js'
import { ON_BAD_INPUT, type ResearchRun } from './research-run.js'

/** A model may ask the user once. */
async function draftBrief({ run, at, state }: ResearchRun): Promise<Brief> {
  for (;;) {
    const { clarifying } = state
    if (clarifying)
      clarifying.answered ??= describeAnswer(clarifying.ask, await run.ask('brief', clarifying.ask))
    const answered = clarifying?.answered
    const draft = await repaired(run, 'brief', (repair) =>
      run.anywhere('model: write the brief').proposeBrief({ ...at, repair, answered }),
    )
    if ('brief' in draft) return draft.brief
    state.clarifying = { ask: draft.ask }
  }
}

async function readScope(study: ResearchRun): Promise<Plan> {
  const { standing, scope } = await study.run.onHost('read the brief').readScope(study.at)
  study.update(standing)
  return scope
}

async function revise(study: ResearchRun, notes: string) {
  const { run, at } = study
  if (!study.hasModel) return run.onHost('revise the brief', ON_BAD_INPUT).reviseBrief({ ...at, notes })
  const brief = await repaired(run, 'revised brief', (repair) =>
    run.anywhere('model: revise the brief', ON_BAD_INPUT).proposeRevision({ ...at, repair, notes }),
  )
  return run.onHost('write the brief').setBrief({ ...at, brief })
}

async function approve(study: ResearchRun, { plan: edited, notes }: Decision) {
  const standing = await study.run
    .onHost('take the approved scope', ON_BAD_INPUT)
    .approveScope({ ...study.at, edited })
  if (notes !== undefined) study.state.notes.push(notes)
  return standing
}

/** One review: an approval moves the phase on, and a revision does not. False where the user rejects the scope. */
export async function agreeOnScope(study: ResearchRun): Promise<boolean> {
  const { run } = study
  if (!study.state.standing.hasBrief) {
    const brief = await study.continuingAsNew(() => draftBrief(study))
    study.state.clarifying = undefined
    study.update(await run.onHost('write the brief').setBrief({ ...study.at, brief }))
  }
  const shown = run.planUnderReview ?? (await readScope(study))
  const decision = await run.review(shown, () => study.continueAsNew())
  if (decision.decision === 'reject') return false

  const current = await readScope(study)
  if (current.hash !== shown.hash) {
    run.notice('state/brief.json was edited during the review, and the research follows the edit.')
    run.showPlan(current)
  }
  try {
    const isApproved = decision.decision === 'approve'
    study.update(await (isApproved ? approve(study, decision) : revise(study, decision.notes ?? '')))
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    run.notice(`The scope is unchanged, and waits for review again. ${error.message}`)
  }
  return true
}

/** Starts the next pass, with the first context that waits. Flags that the user set stand as they are. */
export async function widenScope(study: ResearchRun): Promise<void> {
  const { run, state, input } = study
  const { standing, isFlagged } = await run.onHost('read the brief').readRequest(study.at)
  study.update(standing)
  const [context] = state.queue
  const proposal =
    context !== undefined && study.hasModel && !isFlagged
      ? await repaired(run, 'change of scope', (repair) =>
          run.anywhere('model: change the scope').proposeContinuation({ ...study.at, repair, context }),
        )
      : undefined
  try {
    const steps = run.onHost('start the continuation', ON_BAD_INPUT)
    study.update(await steps.beginContinuation({ ...study.at, context, proposal, depth: input.depth }))
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    const message = `The continuation "${oneLine(context ?? '', 200)}" was not made. ${error.message}`
    if (!state.ending) throw refusal(message)
    run.notice(message)
  }
  if (context !== undefined) state.queue.shift()
  state.wantsMore = false
}
