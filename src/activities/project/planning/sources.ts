/** The files that a run plans from. They are stored before it does anything else, and never read again. */
import { matchToPlan, requirePlannable, storedSources } from '../../../adapters/project/sources.js'
import type { ImportedSources } from '../../../domain/project/sources/review.js'
import type { Settings } from '../../../domain/run/settings.js'
import type { Step } from '../../step/context.js'

/** Waggle's own client has stored them already, unless they are on another host. Gives their notices. */
export async function keepSources(paths: string[], root: string, settings: Settings, step: Step) {
  const { notices } = await storedSources(step.store, step.uid).once(async () => {
    const { readSources } = await import('../../../adapters/project/read-sources.js')
    const sources = await readSources(paths, step)
    await requirePlannable(sources, root, settings, step.env)
    return sources
  })
  return notices
}

/** Undefined for a run that has only a goal. */
export async function readImported(root: string, { store, uid }: Step): Promise<ImportedSources | undefined> {
  const sources = await storedSources(store, uid).read()
  return sources && matchToPlan(sources, root)
}
