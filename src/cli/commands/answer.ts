import type { ReplyFlags } from '../flags/replies.js'
import { reply } from '../reply.js'
import type { CommandResult } from '../exit.js'

export default function answer(
  runId: string,
  texts: [string, ...string[]],
  flags: ReplyFlags & { question?: string },
): Promise<CommandResult> {
  const given = texts.length === 1 ? texts[0] : texts
  return reply(runId, flags, (run) => run.answer(given, { questionId: flags.question, resume: false }))
}
