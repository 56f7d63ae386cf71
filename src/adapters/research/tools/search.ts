import { z } from 'zod'
import { addOnce } from '../../../domain/research/investigation/log.js'
import { defineResearchTool, success, summaryOf } from './tool.js'

export const searchWords = z.object({ query: z.string().trim().min(1).max(400) })

export const searchTool = defineResearchTool({
  name: '__search__',
  description:
    'Search the sources, and the pages fetched so far, for passages. It matches words, so use those that the answer would have.',
  parameters: searchWords,
  summarize: summaryOf('search', 'query'),
  async run({ query }, investigation) {
    addOnce(investigation.log.searches, query)
    const found = await investigation.search([query])
    return success((await investigation.show(found)) || 'No passage has these words.')
  },
})
