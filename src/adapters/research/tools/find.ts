import { z } from 'zod'
import { addOnce, type ShownPassage } from '../../../domain/research/investigation/log.js'
import { count, paragraphs } from '../../../domain/text.js'
import { sourceNamed } from './open.js'
import { defineResearchTool, success, summaryOf } from './tool.js'

const CONTEXT_CHARS = 300
const MAX_SHOWN = 20
const MAX_HEADING_CHARS = 80

export const findTool = defineResearchTool({
  name: '__find__',
  description: 'Find each place in one source that has these exact words, in any letter case.',
  parameters: z.object({ source: z.string().min(1), text: z.string().trim().min(1).max(200) }),
  summarize: summaryOf('find', 'text'),
  async run({ source, text: wanted }, investigation) {
    const sourceId = await sourceNamed(source, investigation)
    if (typeof sourceId !== 'string') return sourceId
    addOnce(investigation.log.searches, `${wanted} (in ${source})`)
    const { paragraphAround } = await import('../../../domain/research/evidence/citations.js')
    const { text } = await investigation.library.document(sourceId)
    const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+'), 'gi')
    const matches = Array.from(text.matchAll(pattern), ({ index }) => index)
    const passages: ShownPassage[] = []
    for (const index of matches) {
      if (index < (passages.at(-1)?.end ?? 0) || passages.length === MAX_SHOWN) continue
      const { start, end } = paragraphAround(text, { start: index, end: index })
      // A heading, or the introduction of a list, says little without what follows it.
      const last = end - start < MAX_HEADING_CHARS ? text.length : end
      passages.push({
        sourceId,
        start: Math.max(start, index - CONTEXT_CHARS),
        end: Math.min(last, index + wanted.length + CONTEXT_CHARS),
      })
    }
    return success(
      paragraphs(
        `The source has it in ${count(matches.length, 'place')}.`,
        await investigation.show(passages, { isReading: true }),
      ),
    )
  },
})
