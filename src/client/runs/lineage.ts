import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import type { Store } from '../../adapters/store/store.js'
import { agentRunInputSchema } from '../../domain/agent/input.js'
import { inputOf } from '../../temporal/payloads.js'
import type { ClientContext } from '../context.js'
import { latestTurn } from '../conversation/turns.js'
import { readSteps } from './steps.js'
import { readRun, type RunView } from './view.js'

export interface Lineage {
  forkedFrom?: string
  /** The latest run of the conversation, unless that is this one. */
  continuedIn?: string
  /** Set while a rewind stands. `since` is the time of the first step that it took back. */
  rewound?: { step: number; steps: number; since?: string }
}

async function rewoundOf(store: Store, view: RunView): Promise<Lineage['rewound']> {
  const rewinds = view.uid === undefined ? undefined : await rewindRecords(store, view.uid).rewinds.read()
  const step = rewinds?.stack.at(-1)?.to
  if (step === undefined) return undefined
  const steps = await readSteps(store, view)
  return { step, steps: steps.length, since: steps[step]?.at }
}

export const readLineage = (context: ClientContext, runId: string): Promise<Lineage> =>
  context.connected(async (server) => {
    const view = await readRun(server, runId)
    const [input, latest, rewound] = await Promise.all([
      view.kind === 'agentRun' ? inputOf(server, context.store, runId) : undefined,
      latestTurn(server, view),
      rewoundOf(context.store, view),
    ])
    return {
      forkedFrom: agentRunInputSchema.safeParse(input).data?.forks?.runId,
      continuedIn: latest === view ? undefined : latest.runId,
      rewound,
    }
  })
