import { ContinueAsNew } from '@temporalio/workflow'
import { continueResearchSchema, researchInputSchema, type ResearchInput } from '../domain/research/input.js'
import { isFinished } from '../domain/research/ledger/index.js'
import { accept, refuse } from '../domain/run/pending.js'
import type { Outcome } from '../domain/run/memo.js'
import { oneLine } from '../domain/text.js'
import { agreeOnScope, widenScope } from './research/brief.js'
import { conclusion, rejection, reportOn, reportSoFar, stopAtPlan } from './research/endings.js'
import { readSources } from './research/read-sources.js'
import { carryOutRound, planRound } from './research/rounds.js'
import { ResearchRun, type ResearchState } from './research/research-run.js'
import { runToEnd, readInput } from './run/lifecycle.js'
import { continueResearchSignal } from './run/signals.js'
import { RootRun, type Carried } from './run/root-run.js'

const MAX_QUEUED = 10

/** Sources, brief, review, rounds until the coverage target, report; and again for each continuation. */
export async function research(given: ResearchInput, carried?: Carried<ResearchState>): Promise<Outcome> {
  const input = readInput(researchInputSchema, given)
  const run = new RootRun(input, carried)
  const queue = carried?.state.queue ?? []
  run.judge(continueResearchSignal, continueResearchSchema, ({ additionalContext }) => {
    if (queue.length >= MAX_QUEUED)
      return refuse(`${MAX_QUEUED} continuations already wait. Send this one after the next report.`)
    queue.push(additionalContext)
    return accept('The research will continue with this context.')
  })

  const task = carried?.state.query ?? input.question ?? input.brief?.goal
  return runToEnd(run, typeof task === 'string' ? task : input.out, async () => {
    try {
      const outcome = await pursue(await ResearchRun.open(run, input, queue, carried))
      tellOfUnread(run, queue)
      return outcome
    } catch (error) {
      if (!(error instanceof ContinueAsNew)) tellOfUnread(run, queue)
      throw error
    }
  })
}

function tellOfUnread(run: RootRun, queue: string[]): void {
  for (const context of queue) run.notice(`The run ended before it took up: ${oneLine(context, 900)}`)
}

/** The phase is in the folder, so a fresh start, a folder taken up and a new history all enter here. */
async function pursue(study: ResearchRun): Promise<Outcome> {
  const { state } = study
  if (!state.material && !isFinished(study.phase)) await readSources(study, state.standing.pass)
  for (;;) {
    switch (study.phase) {
      case 'brief_builder':
        if (!(await agreeOnScope(study))) return rejection(study)
        break
      case 'planning':
        if (!(await planRound(study))) await reportSoFar(study)
        break
      case 'execution':
      case 'questions_review':
        if (study.input.planOnly) return stopAtPlan(study)
        if (!(await carryOutRound(study))) await reportSoFar(study)
        break
      case 'aggregation':
      case 'reporting':
        await reportOn(study)
        break
      case 'complete':
      case 'failed':
        // Nothing is awaited between this look at the queue and the close, so no signal is missed.
        if (state.queue.length === 0 && !state.wantsMore) return conclusion(study)
        await readSources(study, state.standing.pass + 1)
        await widenScope(study)
    }
    if (study.run.historyIsLong) await study.continueAsNew()
  }
}
