import { researchData } from '../../adapters/research/data.js'
import { warmUpDuring } from '../../adapters/running-steps.js'
import type { Step } from '../step/context.js'

async function prepare(corpus: string | undefined, { store, uid }: Step): Promise<void> {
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

/** While the model plans a round, loads the code and builds the index that all its tasks would wait for. */
export const prepareWhilePlanning = <Reply>(
  corpus: string | undefined,
  step: Step,
  planning: Promise<Reply>,
): Promise<Reply> => warmUpDuring(planning, step.lifetime().worker, () => prepare(corpus, step))
