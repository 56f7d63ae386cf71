import { WaggleError } from '../../domain/errors.js'
import { settingsOf } from '../../domain/run/settings.js'
import type { CommandResult } from '../exit.js'
import type { ResearchFlags } from '../flags/research.js'
import { followAndReport } from '../foreground/follow-run.js'
import { hiveFor } from '../open-hive.js'
import { auditText } from '../views/audit.js'

export default async function research(
  words: string | undefined,
  flags: ResearchFlags,
): Promise<CommandResult> {
  const { id, brief, depth, planOnly, sources, search, out, workspace = '.' } = flags
  const domains = { includeDomains: flags.includeDomain, excludeDomains: flags.excludeDomain }
  const options = { ...settingsOf(flags), ...domains, id, depth, planOnly, sources, search }
  const hive = await hiveFor(flags)
  if (flags.audit !== undefined) {
    if (words !== undefined)
      throw new WaggleError('--audit takes no question. Put it in the file, with its claim.')
    const audit = await hive.audit(flags.audit, settingsOf(flags))
    return { json: audit, text: auditText(audit) }
  }
  return followAndReport(hive, flags, (follower) =>
    flags.continue === undefined
      ? hive.research(
          { question: words, brief },
          { ...options, ...follower, out, workspace: { root: workspace } },
        )
      : hive.continueResearch(flags.continue, words, { ...options, ...follower, brief }),
  )
}
