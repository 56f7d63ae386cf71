import { isHeldHere } from '../../client/runs/cluster.js'
import type { Engine } from '../../client/engine.js'
import type { Follower } from '../../client/follow/follow.js'
import type { RunResult } from '../../client/runs/result.js'
import { settingsOf } from '../../domain/run/settings.js'
import { backgroundLog } from '../background/handoff.js'
import type { RunFlags } from '../flags/common.js'
import { abortOnInterrupt } from './interrupt.js'
import { serveDetached } from '../background/serve.js'
import { continueCommand, executeCommand, projectCommand, withAgent } from '../views/next-command.js'
import { EXIT, type CommandResult } from '../exit.js'
import { Progress } from '../terminal/progress.js'
import { isInteractive, screen } from '../terminal/screen.js'
import { stopView } from '../views/run.js'

const EXIT_FOR: Record<RunResult['status'], number> = {
  complete: EXIT.done,
  needs_input: EXIT.waiting,
  interrupted: EXIT.failed,
  failed: EXIT.failed,
  running: EXIT.failed,
}

async function prompts(engine: Engine, runId: () => string, pause: AbortController): Promise<Follower> {
  const [{ askQuestion }, { reviewPlan }] = await Promise.all([
    import('../terminal/question.js'),
    import('../terminal/review.js'),
  ])
  // A prompt reads Ctrl-C as a key, so no signal comes of it.
  const pauseIfLeft = <Reply>(reply: Reply | undefined, signal: AbortSignal) => {
    if (reply === undefined && !signal.aborted) pause.abort()
    return reply
  }
  return {
    onQuestion: async (question, { signal }) => pauseIfLeft(await askQuestion(question, signal), signal),
    onPlan: async (plan, { signal }) => {
      const { kind, ...view } = await engine.view(runId())
      const workspace = (await isHeldHere(view, engine.env)) ? view.workspace : undefined
      return pauseIfLeft(await reviewPlan(plan, { kind, workspace }, signal), signal)
    },
  }
}

export async function stopReport(engine: Engine, result: RunResult, flags: RunFlags): Promise<CommandResult> {
  const madePlan =
    result.status === 'complete' &&
    result.kind === 'agentRun' &&
    (await engine.view(result.runId)).phase === 'planning'
  const next = madePlan
    ? executeCommand(result, flags)
    : (result.next ?? continueCommand(result, flags) ?? (await projectCommand(result, flags)))
  const stop = { ...result, next: withAgent(next, flags) }
  const text = stopView(stop, { madePlan, wasPrompted: isInteractive() })
  return { json: stop, text, code: EXIT_FOR[result.status] }
}

/** Stays with the run that `work` starts or resumes: shows its progress, prompts where it can, and pauses on Ctrl-C. */
export async function attend(
  engine: Engine,
  flags: RunFlags & { id?: string },
  work: (follower: Follower) => Promise<RunResult>,
): Promise<CommandResult> {
  let runId = flags.id
  const pause = abortOnInterrupt(engine.cluster ? 'Leaving the run to its workers' : 'Pausing', () => runId)
  const progress = new Progress()
  const follower: Follower = {
    ...(isInteractive() && (await prompts(engine, () => runId ?? '', pause))),
    pause: pause.signal,
    onEvent: (event) => {
      if (event.type === 'started') runId = event.runId
      progress.show(event)
    },
  }
  const working = backgroundLog
    ? serveDetached(engine, { log: backgroundLog, leave: () => pause.abort() }, (kept) =>
        work({ ...follower, ...kept }),
      )
    : work(follower)
  return stopReport(engine, await working.finally(() => screen.release()), flags)
}

export const resumeRun = (engine: Engine, runId: string, flags: RunFlags): Promise<CommandResult> =>
  attend(engine, { ...flags, id: runId }, (follower) => engine.resume(runId, settingsOf(flags), follower))
