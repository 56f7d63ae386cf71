import { setTimeout as sleep } from 'node:timers/promises'
import { researchData } from '../../adapters/research/data.js'
import type { Step } from '../step/context.js'

/** The work blocks the thread, so it waits until the planner's request is under way. */
const REQUEST_SENT_MS = 100

async function prepare(corpus: string | undefined, { store, uid, signal }: Step): Promise<void> {
  await sleep(REQUEST_SENT_MS, undefined, { signal, ref: false })
  const [{ indexLocalCorpus }, { vocabularies }] = await Promise.all([
    import('../../adapters/research/corpus/cache.js'),
    import('../../domain/research/claims/units.js'),
    import('../../adapters/research/corpus/search.js'),
    import('../../adapters/research/tools/first-passages.js'),
    import('../../adapters/research/tools/investigation.js'),
    import('../../domain/research/investigation/record.js'),
  ])
  if (corpus !== undefined) await indexLocalCorpus(researchData(store, uid), corpus)
  vocabularies()
}

/**
 * While the model plans a round, loads the code and builds the index that all its tasks would wait for. These are only
 * caches, so any failure is left for a task to meet.
 */
export const prepareForTasks = (corpus: string | undefined, step: Step): void =>
  void prepare(corpus, step).catch(() => undefined)
