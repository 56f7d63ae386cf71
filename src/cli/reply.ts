import type { RunHandle } from '../client/index.js'
import { WaggleError } from '../domain/errors.js'
import { settingsOf } from '../domain/run/settings.js'
import type { Decision } from '../domain/run/signals.js'
import { resumeRun } from './foreground/follow-run.js'
import type { ReplyFlags, ReviewFlags } from './flags/replies.js'
import { withAgent } from './views/next-command.js'
import { hiveFor } from './open-hive.js'
import { wantsJson, type CommandResult } from './exit.js'
import { say } from './terminal/screen.js'
import { verdictView } from './views/run.js'

/** Sends an answer or a decision, and prints the run's verdict. With `--resume`, then follows the run. */
export async function reply(
  runId: string,
  flags: ReplyFlags,
  send: (run: RunHandle) => Promise<string>,
): Promise<CommandResult> {
  const settings = settingsOf(flags)
  const [setting] = Object.keys(settings)
  if (setting !== undefined && !flags.resume) {
    const flag =
      setting === 'allowHosts' ? '--allow-host' : `--${setting.replace(/[A-Z]/g, '-$&').toLowerCase()}`
    throw new WaggleError(`${flag} applies only when the run is resumed. Add --resume, or leave it out.`)
  }
  const hive = await hiveFor(flags)
  const run = hive.get(runId)
  if (flags.resume) {
    await run.requireResumable(settings)
    // An approval begins the work, and after that an outside agent cannot take over from Waggle's own.
    if (settings.executor !== undefined) await run.resume(settings)
    say(await send(run))
    return resumeRun(hive, runId, flags)
  }
  const verdict = await send(run)
  const result = await run.status({ toolCalls: wantsJson() })
  const json = { ...result, next: withAgent(result.next, flags), verdict }
  return { json, text: verdictView(json) }
}

export const decide = (runId: string, decision: Decision, flags: ReviewFlags): Promise<CommandResult> =>
  reply(runId, flags, (run) => run.review({ ...decision, planHash: flags.plan }, { resume: false }))
