import {
  describeLandingFailure,
  EDITED_MEANWHILE,
  landingRepairRequest,
  type LandingFailure,
} from '../../domain/agent/isolation.js'
import { aboutCheck, REMARKS } from '../../domain/checks/remarks.js'
import type { CheckResult } from '../../domain/checks/result.js'
import { isOutOfRetries } from '../../domain/project/session/outcome.js'
import type { Outcome } from '../../domain/run/memo.js'
import { baselineFor, publishVerdict } from '../agent/checks.js'
import { runAgent } from '../agent/executor.js'
import type { LoopOptions } from '../agent/loop.js'
import { sendingBack, type Agent } from '../agent/state.js'
import { currentMemo, updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'
import { submit, type Ending, type Landed } from './submit.js'

/** Brings the copy up to date, which matters after a long review. */
async function beginWork(run: RootRun, agent: Agent, root: string): Promise<void> {
  const { base, conflict } = await run.onHost('catch up with the workspace').catchUpCopy({ root })
  if (conflict) agent.inbox.push({ say: landingRepairRequest(conflict) })
  if (agent.checks) agent.checks.before = base
  agent.setbacks = []
}

/** Merges the user's folder into the copy. Undefined if a conflict has gone since, and the agent has nothing to do. */
async function catchUp(
  run: RootRun,
  root: string,
  setback: LandingFailure,
): Promise<LandingFailure | undefined> {
  const { conflict } = await run.onHost('catch up with the workspace').catchUpCopy({ root })
  return conflict ?? (setback.kind === 'conflict' ? undefined : setback)
}

/** Runs the checks again if the change landed among edits of the user's that they had not seen. */
async function checkedAsLanded(
  run: RootRun,
  agent: Agent,
  root: string,
  { checked, after }: Landed,
): Promise<Landed['checked']> {
  if (after === checked.candidate.tree || checked.checks.length === 0) return checked
  const { checks, setback } = await run.onHost('run the checks on the result').checkCopy({
    ...{ root, path: agent.path, head: agent.head ?? '' },
    candidate: { ...checked.candidate, from: after, tree: after },
    commands: checked.checks.map(({ command }) => command),
  })
  return { ...checked, checks, remarks: [...(setback ? [EDITED_MEANWHILE] : []), ...checked.remarks] }
}

/** `checks` are those that kept the work from landing, if any did. */
function notLanded(agent: Agent, why: string, checks?: CheckResult[]): Omit<Outcome, 'response'> {
  const verdict = checks ? publishVerdict(checks, []) : agent.checks && { verified: false }
  if (verdict) updateMemo(verdict)
  const interrupted = { reason: 'not_landed' as const, message: `The work did not land, since ${why}.` }
  return { ...verdict, status: 'interrupted', interrupted, copy: currentMemo().copy }
}

/** Submits the work until it lands, or needs the agent again, whose inbox then says why. */
async function tryToLand(run: RootRun, agent: Agent, root: string): Promise<Ending | undefined> {
  const { setbacks = [], checks } = agent
  for (;;) {
    const result = await submit(run, agent, root)
    if (!('setback' in result)) return 'hasNote' in result ? undefined : result

    const setback = await catchUp(run, root, result.setback)
    setbacks.push((setback ?? result.setback).kind)
    if (result.checked) checks?.failedOn.push(result.checked.candidate.tree)
    if (isOutOfRetries(setbacks) && !run.hasNotes)
      return { stop: describeLandingFailure(setback ?? result.setback), checks: result.checked?.checks }
    if (!setback) continue
    const say = landingRepairRequest(setback)
    agent.inbox.push(...(setback.kind === 'check' ? sendingBack(agent, say) : [{ say }]))
    agent.turns = 0
    return undefined
  }
}

/**
 * Runs the agent in its copy, and lands its work in `root`, the user's folder. A conflict or a failed check sends
 * it back to work, a limited number of times.
 */
export async function runUntilLanded(
  run: RootRun,
  agent: Agent,
  root: string,
  loop: LoopOptions,
): Promise<Outcome> {
  if (!agent.setbacks) await beginWork(run, agent, root)
  const baseline = agent.checks && baselineFor(run, root, agent.checks)

  for (;;) {
    const response = await runAgent(run, agent, loop)
    const began = Date.now()
    const ending = await tryToLand(run, agent, root)
    if (!ending) continue
    if ('stop' in ending) {
      baseline?.stop()
      return { response, ...notLanded(agent, ending.stop, ending.checks) }
    }

    const { checks, remarks, candidate } = await checkedAsLanded(run, agent, root, ending)
    if (agent.checks?.failedOn.includes(candidate.tree)) remarks.push(REMARKS.retried)
    const passedBefore = (await baseline?.result(Date.now() - began)) ?? []
    remarks.push(...passedBefore.map((command) => aboutCheck(command, REMARKS.passedBefore)))
    if (checks.length > 0) return { status: 'complete', response, ...publishVerdict(checks, remarks) }
    updateMemo({ remarks })
    return { status: 'complete', response, remarks }
  }
}
