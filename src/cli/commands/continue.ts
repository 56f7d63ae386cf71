import type { Hive } from '../../client/index.js'
import { WaggleError } from '../../domain/errors.js'
import { settingsOf } from '../../domain/run/settings.js'
import { shellWord } from '../../domain/text.js'
import type { CommandResult } from '../exit.js'
import type { AgentFlags } from '../flags/agent.js'
import { followAndReport } from '../foreground/follow-run.js'
import { withNoSandboxPrompt } from '../foreground/no-sandbox.js'
import { runOrLatest } from '../latest-run.js'
import { hiveFor } from '../open-hive.js'

/** A lone argument is the text. If it is a run's id, the text was forgotten, and the id must not go to the model. */
async function requireNoRunId(hive: Hive, text: string): Promise<void> {
  const isRun =
    /^\S+$/.test(text) &&
    (await hive
      .get(text)
      .status()
      .then(Boolean, () => false))
  if (isRun)
    throw new WaggleError(
      `${text} is a run. Say what it should do next: waggle continue ${shellWord(text)} "your message"`,
    )
}

export default async function continueRun(
  first: string | undefined,
  second: string | undefined,
  flags: AgentFlags & { plan?: boolean },
): Promise<CommandResult> {
  const text = second ?? first
  if (text === undefined) throw new WaggleError('Say what to do next: waggle continue "your message"')
  const hive = await hiveFor(flags)
  if (second === undefined) await requireNoRunId(hive, text)
  const runId = await runOrLatest(hive, second === undefined ? undefined : first, flags)
  const { id, check, isolated, plan, image: images } = flags
  const options = { ...settingsOf(flags), id, check, isolated, plan, images }
  return followAndReport(hive, flags, (follower) =>
    withNoSandboxPrompt((settings) =>
      hive.continueRun(runId, text, { ...options, ...settings, ...follower }),
    ),
  )
}
