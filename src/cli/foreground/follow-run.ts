import { planDraftOf, type Follower, type Hive, type RunResult } from '../../client/index.js'
import { executorText } from '../../domain/run/describe.js'
import { settingsOf } from '../../domain/run/settings.js'
import { backgroundLog } from '../background/handoff.js'
import { filesOf } from '../changed-files.js'
import type { RunFlags } from '../flags/common.js'
import { abortOnInterrupt } from './interrupt.js'
import { serveDetached } from '../background/serve.js'
import { continueCommand, executeCommand, projectCommand, withAgent } from '../views/next-command.js'
import { EXIT, type CommandResult } from '../exit.js'
import { envOf } from '../open-hive.js'
import { Progress } from '../terminal/progress.js'
import { isInteractive, screen } from '../terminal/screen.js'
import { stopView } from '../views/run.js'

const EXIT_BY_STATUS: Record<RunResult['status'], number> = {
  complete: EXIT.done,
  needs_input: EXIT.waiting,
  interrupted: EXIT.failed,
  failed: EXIT.failed,
  running: EXIT.failed,
}

async function promptCallbacks(
  hive: Hive,
  runId: () => string,
  pause: AbortController,
  progress: Progress,
): Promise<Follower> {
  const [{ askQuestion }, { reviewPlan }] = await Promise.all([
    import('../terminal/question.js'),
    import('../terminal/review.js'),
  ])
  // A prompt reads Ctrl-C as a key and raises no SIGINT, so pause here.
  const pauseIfUnanswered = <Reply>(reply: Reply | undefined, signal: AbortSignal) => {
    if (reply === undefined && !signal.aborted) pause.abort()
    return reply
  }
  return {
    onQuestion: async (question, { signal }) => {
      await progress.shown
      return pauseIfUnanswered(await askQuestion(question, signal), signal)
    },
    onPlan: async (plan, { signal }) => {
      const run = await hive.get(runId()).status()
      const draft = await planDraftOf(run, envOf(hive))
      return pauseIfUnanswered(
        await reviewPlan(plan, { kind: run.kind, draft, executor: executorText(run) }, signal),
        signal,
      )
    },
  }
}

export async function reportStop(hive: Hive, result: RunResult, flags: RunFlags): Promise<CommandResult> {
  const madePlan = result.status === 'complete' && result.kind === 'agentRun' && result.phase === 'planning'
  const next =
    madePlan && !result.isolated
      ? executeCommand(result, flags)
      : (result.next ?? continueCommand(result, flags) ?? (await projectCommand(result, flags)))
  const stop = { ...result, files: await filesOf(hive, result), next: withAgent(next, flags) }
  const text = stopView(stop, { madePlan, wasPrompted: isInteractive() })
  return { json: stop, text, code: result.verified === false ? EXIT.failed : EXIT_BY_STATUS[result.status] }
}

/** Runs `work` with a follower that shows progress, prompts at a terminal, and pauses on Ctrl-C. */
export async function withFollower<Result>(
  hive: Hive,
  flags: { id?: string },
  work: (follower: Follower) => Promise<Result>,
): Promise<Result> {
  let runId = flags.id
  const pause = abortOnInterrupt(
    hive.isClusterClient ? 'Leaving the run to its workers' : 'Pausing',
    () => runId,
  )
  const progress = new Progress({ diffOf: ({ runId, callId }) => hive.get(runId).callDiff(callId) })
  const follower: Follower = {
    ...(isInteractive() && (await promptCallbacks(hive, () => runId ?? '', pause, progress))),
    pause: pause.signal,
    onEvent: (event) => {
      runId = event.runId
      void progress.show(event)
    },
  }
  const working = backgroundLog
    ? serveDetached(hive, { log: backgroundLog, stopServing: () => pause.abort() }, (detached) =>
        work({ ...follower, ...detached }),
      )
    : work(follower)
  return working.finally(() => progress.shown.then(() => screen.release()))
}

/** Follows the run that `work` starts or resumes, and reports how it stopped. */
export const followAndReport = async (
  hive: Hive,
  flags: RunFlags & { id?: string },
  work: (follower: Follower) => Promise<RunResult>,
): Promise<CommandResult> => reportStop(hive, await withFollower(hive, flags, work), flags)

export const resumeRun = (hive: Hive, runId: string, flags: RunFlags): Promise<CommandResult> =>
  followAndReport(hive, { ...flags, id: runId }, (follower) =>
    hive.resume(runId, {
      ...settingsOf(flags),
      ...follower,
      workspace: flags.workspace === undefined ? undefined : { root: flags.workspace },
    }),
  )
