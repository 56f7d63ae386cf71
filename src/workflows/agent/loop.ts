import { condition } from '@temporalio/workflow'
import { inBatches } from '../../domain/agent/dispatch.js'
import { CALL_OUTPUT, MAX_OUTPUT_TRIES, noValidOutput } from '../../domain/agent/output.js'
import { LAST_TURN, REPLY_WAS_CUT, REPLY_WAS_EMPTY } from '../../domain/agent/prompts.js'
import { commands } from '../../domain/commands.js'
import { DEFAULT_MAX_TURNS } from '../../domain/run/settings.js'
import { count } from '../../domain/text.js'
import { failure } from '../run/lifecycle.js'
import type { Run } from '../run/run.js'
import type { StepPolicy } from '../run/step.js'
import { runNextBatch } from './actions.js'
import { nextReply } from './next-reply.js'
import { noteComesFirst, readNotes, skipCalls } from './notes.js'
import { startsProcess } from './processes.js'
import type { Agent } from './state.js'

export const MAX_MISSES = 2

export interface LoopOptions {
  /** Called between calls, or while the agent waits for a person. No child runs then. */
  continueAsNew: () => Promise<never>
  /** A sub-agent's own turn limit, at which it fails and its parent continues. At the run's limit, the run parks. */
  ownMaxTurns?: number
  /** The model's failures that throw `StepFailed`, and do not park the run. */
  giveUpOn?: StepPolicy['giveUpOn']
  /** Asked after a reply that was cut off. If true, the agent ends with that reply. */
  endsIfCut?: () => boolean
}

async function enforceLimits(run: Run, agent: Agent, ownMaxTurns: number | undefined): Promise<void> {
  if (agent.misses > MAX_MISSES) {
    const message = `The model gave ${agent.path} ${agent.misses} empty, cut or unreadable replies in a row. Try again, or use another model. \`${commands.tryModel}\` shows what this one can do.`
    agent.misses = 0
    await run.park({ reason: 'no_reply', message })
  }
  if ((agent.outputTries ?? 0) >= MAX_OUTPUT_TRIES) {
    Object.assign(agent, { outputTries: 0, failing: undefined })
    await run.park(noValidOutput(agent.path, agent.inbox))
  }
  if (ownMaxTurns !== undefined) {
    if (agent.turns >= ownMaxTurns) throw failure(`It reached its limit of ${count(ownMaxTurns, 'turn')}.`)
    return
  }
  while (agent.turns >= (run.settings.maxTurns ?? DEFAULT_MAX_TURNS)) {
    await run.park({
      reason: 'max_turns',
      message: `The agent ${agent.path} reached the limit of ${count(agent.turns, 'turn')}. Raise it to go on.`,
      resumeWith: `--max-turns ${agent.turns + DEFAULT_MAX_TURNS}`,
    })
  }
}

/**
 * Calls the model and runs its tool calls, until it makes no call or its output is accepted. Returns its last reply.
 */
export async function ownLoop(run: Run, agent: Agent, options: LoopOptions): Promise<string> {
  for (;;) {
    if (run.historyIsLong) await options.continueAsNew()
    // A step would wait out the pause too, but after the look for notes.
    if (agent.calls && run.isPaused) await condition(() => !run.isPaused)
    if (agent.calls && noteComesFirst(run)) skipCalls(agent)
    if (agent.calls) {
      const { response = '' } = agent.calls
      await runNextBatch(run, agent, agent.calls)
      if (agent.output && !readNotes(run, agent)) return response
      continue
    }
    if (agent.allowance === undefined) await enforceLimits(run, agent, options.ownMaxTurns)
    else if (agent.turns >= agent.allowance || agent.misses > 1) return ''
    else if (agent.turns === agent.allowance - 1) agent.inbox.push({ say: LAST_TURN })
    readNotes(run, agent)

    const reply = await nextReply(run, agent, options.giveUpOn)
    const missed = reply.actions.length === 0 && (reply.wasCut === true || reply.text === '')
    Object.assign(agent, {
      head: reply.head,
      inbox: [],
      turns: agent.turns + 1,
      misses: missed ? agent.misses + 1 : 0,
      output: undefined,
      refused: undefined,
    })
    if (startsProcess(reply.actions)) agent.hasProcesses = true
    if (reply.isOutputTry && !missed) agent.outputTries = (agent.outputTries ?? 0) + 1

    if (missed && reply.wasCut && !reply.problem && options.endsIfCut?.()) return reply.text
    if (missed) agent.inbox.push({ say: reply.problem ?? (reply.wasCut ? REPLY_WAS_CUT : REPLY_WAS_EMPTY) })
    else if (reply.actions.length > 0)
      agent.calls = {
        head: reply.head,
        batches: inBatches(reply.actions),
        attempts: [],
        response: reply.text,
      }
    else if (reply.isOutputTry) agent.inbox.push({ say: CALL_OUTPUT })
    else if (!readNotes(run, agent)) return reply.text
  }
}
