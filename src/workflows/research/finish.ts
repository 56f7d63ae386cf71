import { commands } from '../../domain/commands.js'
import { REPORT_RESERVE } from '../../domain/run/budget.js'
import type { Outcome } from '../../domain/run/memo.js'
import { count, paragraphs } from '../../domain/text.js'
import { failure, refusal } from '../run/lifecycle.js'
import { awaitBudget } from './budget.js'
import { writeReport } from './report.js'
import type { ResearchRun } from './research-run.js'

const continueCommand = ({ ledgerRef }: ResearchRun, context?: string): string =>
  `\`${commands.continueResearch(ledgerRef.dir, context)}\``

/** Publishes the findings so far, then parks until the budget allows the research to continue. */
export async function publishInterimReport(research: ResearchRun): Promise<void> {
  const { run, state, ledgerRef } = research
  if (research.input.planOnly) return awaitBudget(research, 'The plan is not written.', REPORT_RESERVE)
  const { coverage } = await run.anywhere('gather the findings so far').aggregateSoFar(ledgerRef)
  const { markdown, html, summary } = await writeReport(research)
  state.ending = { report: { markdown, html }, response: summary }
  research.update({ coverage })
  run.notice(
    `The budget stopped the research at ${coverage}% coverage, and a report was written from what it had found.`,
  )
  await awaitBudget(
    research,
    'The research is unfinished, and the report holds what was found so far.',
    REPORT_RESERVE,
  )
}

/** A continuation stops on the coverage of its own items. With no model, coverage only counts matches. */
function describeShortfall({ status, hasModel }: ResearchRun, reason: string): string {
  const measure = hasModel ? 'Coverage' : 'The share of questions with a matching passage'
  return reason.replace(/^Coverage of (\S+)/, (same, percent: string) =>
    hasModel && status.pass === 0
      ? same
      : `${measure}${status.pass > 0 ? ', for the items of this continuation' : ''}, ${percent},`,
  )
}

export async function publishFinalReport(research: ResearchRun): Promise<void> {
  const { run, state } = research
  research.update(await run.onHost('gather the findings').aggregate(research.ledgerRef))
  const { summary, wasCut, ...report } = await research.continuingAsNew(() => writeReport(research))
  if (wasCut) {
    state.ending = { report, response: summary }
    research.update({})
    return awaitBudget(research, 'The report quotes findings where its text is not yet written.')
  }
  const {
    standing: status,
    findings,
    breakdown,
    reason,
    isShort = status.coverage < status.target,
    briefAsks,
  } = await run
    .onHost('close the session')
    .closePass({ ...research.ledgerRef, hadCorpus: state.material?.corpus !== undefined })

  const failureNote = breakdown && `Every search or task failed: ${breakdown}`
  const response =
    status.phase === 'failed'
      ? `Nothing was found, and coverage is 0%. ${failureNote ?? ''} Fix that, then try again with ${continueCommand(research)}.`
      : paragraphs(
          findings === 0 &&
            research.hasModel &&
            'Nothing was found: no question has an answer, and coverage is 0%.',
          summary,
        )
  if (status.phase === 'complete' && isShort)
    run.notice(`${describeShortfall(research, reason)} ${failureNote ?? ''}`.trim())
  state.ending = { report, response }
  state.wantsMore = briefAsks
  research.update(status)
}

export function finalOutcome(research: ResearchRun): Outcome {
  const { ending } = research.state
  if (!ending)
    throw refusal(
      `The research in ${research.ledgerRef.dir} is finished. Say what to add: ${continueCommand(research, 'more context')}.`,
    )
  if (research.phase === 'failed') throw failure(ending.response)
  return { status: 'complete', response: ending.response }
}

export function rejectedOutcome(research: ResearchRun): Outcome {
  const message = `The scope was rejected, and nothing was researched. To review it again: ${continueCommand(research)}.`
  return { status: 'interrupted', response: '', interrupted: { reason: 'rejected', message } }
}

/** Ends a plan-only run. Queued context is saved in the folder, for the run that executes the plan. */
export async function stopAtPlan(research: ResearchRun): Promise<Outcome> {
  const { run, state } = research
  while (state.queue.length > 0) {
    const contexts = state.queue.splice(0)
    research.update(await run.onHost('keep the context').leaveContext({ ...research.ledgerRef, contexts }))
  }
  const { tasks } = research.status
  const response = paragraphs(
    `Planned ${count(tasks.length, 'task')} in ${research.ledgerRef.dir}/state/plan.json.`,
    tasks.map(({ id, description }) => `- ${id}: ${description}`).join('\n'),
    `Run the plan with ${continueCommand(research)}.`,
  )
  return { status: 'complete', response }
}
