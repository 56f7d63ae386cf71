import type { ReplyFlags } from '../flags/replies.js'
import { reply } from '../reply.js'
import type { CommandResult } from '../exit.js'

export default function answer(
  runId: string,
  texts: [string, ...string[]],
  flags: ReplyFlags & { question?: string },
): Promise<CommandResult> {
  const given = { answer: texts.length === 1 ? texts[0] : texts, questionId: flags.question }
  return reply(runId, flags, (engine) => engine.answer(runId, given))
}
