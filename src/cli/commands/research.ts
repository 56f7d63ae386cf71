import { continueResearch, startResearch } from '../../client/research/index.js'
import { attend } from '../foreground/attend.js'
import type { ResearchFlags } from '../flags/research.js'
import { openEngine } from '../open-engine.js'
import type { CommandResult } from '../exit.js'

export default async function research(
  words: string | undefined,
  flags: ResearchFlags,
): Promise<CommandResult> {
  const engine = await openEngine(flags)
  return attend(engine, flags, (follower) => {
    const options = {
      ...flags,
      ...follower,
      workspace: { root: flags.workspace ?? '.' },
      includeDomains: flags.includeDomain,
      excludeDomains: flags.excludeDomain,
    }
    return flags.continue === undefined
      ? startResearch(engine, { question: words, brief: flags.brief }, options)
      : continueResearch(engine, flags.continue, words, options)
  })
}
