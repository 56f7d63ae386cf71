import { z } from 'zod'
import { defineResearchTool, failure, success } from './tool.js'

export const readAroundTool = defineResearchTool({
  name: '__read_around__',
  description:
    'Read the text around a passage, with its links. With a direction, read on before or after it.',
  parameters: z.object({ passage: z.int(), direction: z.enum(['before', 'after']).nullish() }),
  summarize: ({ passage, direction }) =>
    typeof passage === 'number'
      ? `read ${typeof direction === 'string' ? direction : 'around'} passage ${passage}`
      : undefined,
  async run({ passage: number, direction }, investigation) {
    const passage = investigation.log.passages[number - 1]
    if (!passage) return failure(`There is no passage ${number}.`)
    const document = await investigation.library.document(passage.sourceId)
    const share = direction ? 1 : 0.4
    const before = investigation.stretchAt(document, passage.start, { isBefore: true, share })
    const after = investigation.stretchAt(document, passage.end, { share })
    const read = direction ? { before, after }[direction] : { ...before, end: after.end }
    if (read.start === read.end) return success(`The source has nothing ${direction ?? 'more'} that passage.`)
    return success(await investigation.show([read], { isReading: true }))
  },
})
