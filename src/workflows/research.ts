import { ContinueAsNew, patched, workflowInfo } from '@temporalio/workflow'
import {
  continueResearchSchema,
  researchInputSchema,
  withOwnFolder,
  type ResearchInput,
} from '../domain/research/input.js'
import { isFinished } from '../domain/research/ledger/index.js'
import { accept, refuse } from '../domain/run/pending.js'
import type { Outcome } from '../domain/run/memo.js'
import { oneLine } from '../domain/text.js'
import { reviewScope, startNextPass } from './research/brief.js'
import {
  finalOutcome,
  rejectedOutcome,
  publishFinalReport,
  publishInterimReport,
  stopAtPlan,
} from './research/finish.js'
import { readSources } from './research/read-sources.js'
import { runRound, planRound, reopenForJudge } from './research/rounds.js'
import { ResearchRun, type ResearchState } from './research/research-run.js'
import { runToEnd, readInput } from './run/lifecycle.js'
import { continueResearchSignal } from './run/public-signals.js'
import { RootRun, type Carried } from './run/root-run.js'

const MAX_QUEUED_CONTINUATIONS = 10

/** Sources, brief, review, rounds until the coverage target, report; and again for each continuation. */
export async function research(rawInput: ResearchInput, carried?: Carried<ResearchState>): Promise<Outcome> {
  const input = withOwnFolder(readInput(researchInputSchema, rawInput), workflowInfo().workflowId)
  const run = new RootRun(input, carried)
  const queue = carried?.state.queue ?? []
  run.handleSignal(continueResearchSignal, continueResearchSchema, ({ additionalContext }) => {
    // A sender that got no response tries again.
    if (queue.includes(additionalContext) && patched('queue-context-once'))
      return accept('This context is already queued.')
    if (queue.length >= MAX_QUEUED_CONTINUATIONS)
      return refuse(
        `${MAX_QUEUED_CONTINUATIONS} continuations are already queued. Send this one after the next report.`,
      )
    queue.push(additionalContext)
    return accept('The research will continue with this context.')
  })

  const task = carried?.state.query ?? input.question ?? input.brief?.goal
  return runToEnd(run, typeof task === 'string' ? task : input.out, async () => {
    try {
      const outcome = await runPhases(await ResearchRun.open(run, input, queue, carried))
      reportUnusedContext(run, queue)
      return outcome
    } catch (error) {
      if (!(error instanceof ContinueAsNew)) reportUnusedContext(run, queue)
      throw error
    }
  })
}

function reportUnusedContext(run: RootRun, queue: string[]): void {
  for (const context of queue)
    run.notice(`The run ended before it could use this context: ${oneLine(context, 900)}`)
}

/** Dispatches on the stored phase, so a new run, a continued folder and continue-as-new all enter here. */
async function runPhases(researchRun: ResearchRun): Promise<Outcome> {
  const { state } = researchRun
  if (!state.material && !isFinished(researchRun.phase))
    await readSources(researchRun, researchRun.status.pass)
  for (;;) {
    switch (researchRun.phase) {
      case 'brief_builder':
        if (!(await reviewScope(researchRun))) return rejectedOutcome(researchRun)
        break
      case 'planning':
        if (!(await planRound(researchRun))) await publishInterimReport(researchRun)
        break
      case 'execution':
      case 'questions_review':
        if (researchRun.input.planOnly) return stopAtPlan(researchRun)
        if (!(await runRound(researchRun))) await publishInterimReport(researchRun)
        break
      case 'aggregation':
      case 'reporting':
        await publishFinalReport(researchRun)
        break
      case 'complete':
      case 'failed':
        // Nothing is awaited between this check of the queue and the return, so no signal is missed.
        if (state.queue.length > 0 || state.wantsMore) {
          await readSources(researchRun, researchRun.status.pass + 1)
          await startNextPass(researchRun)
        } else if (state.hasUnjudged && researchRun.hasModel && patched('judge-again'))
          await reopenForJudge(researchRun)
        else return finalOutcome(researchRun)
        state.hasUnjudged = false
    }
    if (researchRun.run.historyIsLong) await researchRun.continueAsNew()
  }
}
