import { z } from 'zod'
import { questionSchema } from '../../run/question-schemas.js'
import { bytesOf } from '../../run/sizes.js'
import { refuse, workflowTool } from './tool.js'

/** Open questions must fit in the memo uncut. */
const MAX_QUESTIONS_BYTES = 100_000

export const askUserTool = workflowTool({
  name: '__ask_user__',
  description:
    'Ask the user one to four questions and wait for the answers. ' +
    'Use it for choices that are theirs to make, not for facts that you can look up or for leave to go on. ' +
    'They may be away, so ask everything at once, with options.',
  parameters: z.object({ questions: z.array(questionSchema).min(1).max(4) }),
  isOfferedTo: ({ asksUser = false }) => asksUser,
  summarize: () => 'ask the user',
  handle: ({ questions }) =>
    bytesOf(questions) > MAX_QUESTIONS_BYTES
      ? refuse('Not asked: these questions are too long to show to a person. Ask in fewer words.')
      : { kind: 'ask', questions },
})
