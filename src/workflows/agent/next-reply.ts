import type { Reply } from '../../activities/agent/call-model.js'
import { clip } from '../../domain/text.js'
import type { Run } from '../run/run.js'
import { StepFailed, type StepPolicy } from '../run/step.js'
import type { Agent } from './state.js'

const MAX_COMPACTIONS = 3

type GiveUpOn = StepPolicy['giveUpOn']

const onOverflowOr = (giveUpOn: GiveUpOn): StepPolicy => ({
  giveUpOn: (reason) => reason === 'context_overflow' || giveUpOn?.(reason) === true,
})

async function orOverflow<Result>(step: Promise<Result>): Promise<Result | { overflow: string }> {
  try {
    return await step
  } catch (error) {
    if (error instanceof StepFailed && error.reason === 'context_overflow') return { overflow: error.message }
    throw error
  }
}

/** Compacts the conversation. Returns an error message if it cannot be made to fit. */
async function compact(
  run: Run,
  agent: Agent,
  overflow: string | undefined,
  giveUpOn: GiveUpOn,
): Promise<string | undefined> {
  const { path, head, inbox, tasks, learned } = agent
  // A research task has no plan, and must not wait for the run's host.
  const { draft } =
    agent.allowance === undefined
      ? await run.onHost(`keep any draft plan: ${path}`).keepDraftPlan({ path })
      : {}
  const steps = run.anywhere(`compact: ${path}`, onOverflowOr(giveUpOn))
  const done = await orOverflow(steps.compact({ path, head, inbox, tasks, draft, learned, overflow }))
  if ('overflow' in done) return done.overflow
  agent.head = done.head
  agent.learned = done.learned
  // Keep the tool results, though they are not sent again: readers of a turn look for them in the next turn's inbox.
  agent.inbox = inbox.filter((entry) => 'call' in entry)
  return undefined
}

/** A refused call has no row in the Temporal UI's timeline, so the next turn's row names it. */
const turnSummary = ({ path, turns, refused }: Agent): string =>
  `model: ${path}, turn ${turns + 1}${refused ? clip(`, after failed calls: ${refused.join('; ')}`, 120) : ''}`

/** The model's next reply, after as many compactions as the request needs to fit. */
export async function nextReply(run: Run, agent: Agent, giveUpOn?: GiveUpOn): Promise<Reply> {
  for (let compactions = 0; ; compactions++) {
    const { path, head, inbox, learned } = agent
    const { resumes } = run
    const steps = run.anywhere(turnSummary(agent), onOverflowOr(giveUpOn))
    const outcome = await orOverflow(steps.callModel({ path, head, inbox, learned }))
    if ('head' in outcome) {
      run.showModelNotices(outcome.notices)
      return outcome
    }

    const overflow = 'overflow' in outcome ? outcome.overflow : undefined
    const message =
      compactions < MAX_COMPACTIONS
        ? await compact(run, agent, overflow, giveUpOn)
        : `After ${compactions} compactions of ${path}, ${overflow ?? 'its request is still too large.'}`
    if (message === undefined) continue
    agent.learned = undefined
    // A resume since the step began may already have fixed the cause.
    if (run.resumes === resumes) await run.park({ reason: 'context_overflow', message })
    compactions = -1
  }
}
