import type { Engine } from '../client/engine.js'
import { WaggleError } from '../domain/errors.js'
import { settingsOf } from '../domain/run/settings.js'
import type { Decision } from '../domain/run/signals.js'
import { resumeRun } from './foreground/attend.js'
import type { ReplyFlags, ReviewFlags } from './flags/replies.js'
import { withAgent } from './views/next-command.js'
import { openEngine } from './open-engine.js'
import type { CommandResult } from './exit.js'
import { say } from './terminal/screen.js'
import { verdictView } from './views/run.js'

/** Sends a person's word, then reports the run's verdict on it or goes on with the run. */
export async function reply(
  runId: string,
  flags: ReplyFlags,
  send: (engine: Engine) => Promise<string>,
): Promise<CommandResult> {
  const settings = settingsOf(flags)
  const [setting] = Object.keys(settings)
  if (setting !== undefined && !flags.resume) {
    const flag = `--${setting.replace(/[A-Z]/g, '-$&').toLowerCase()}`
    throw new WaggleError(`${flag} applies only when the run goes on. Add --resume, or leave it out.`)
  }
  const engine = await openEngine(flags)
  return engine.connected(async () => {
    if (flags.resume) {
      await engine.requireResumable(runId, settings)
      say(await send(engine))
      return resumeRun(engine, runId, flags)
    }
    const verdict = await send(engine)
    const result = await engine.inspect(runId)
    const json = { ...result, next: withAgent(result.next, flags), verdict }
    return { json, text: verdictView(json) }
  })
}

export const decide = (runId: string, decision: Decision, flags: ReviewFlags): Promise<CommandResult> =>
  reply(runId, flags, (engine) => engine.review(runId, { ...decision, planHash: flags.plan }))
