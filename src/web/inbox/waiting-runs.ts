/** The runs that wait. The frame reads them once, for the count, the notifications and the inbox. */
import { useEffect, useState } from 'preact/hooks'
import type { RunList } from '../../client/index.js'
import { createStore } from '../lib/store.js'
import { useResource, type Resource } from '../lib/use-resource.js'

const PATH = '/runs?waiting=true&limit=5000'

/** A long list takes the server longer to make, so it is read less often. */
const delayFor = (runs: number): number => (runs < 100 ? 2000 : runs < 500 ? 6000 : 15_000)

export const waitingRuns = createStore<Resource<RunList>>({ reload: () => undefined })

export function useWaitingRunsReader(): RunList | undefined {
  const [ticks, setTicks] = useState(0)
  const { value, error, reload } = useResource<RunList>(PATH, { version: ticks })
  useEffect(() => {
    waitingRuns.set({ value, error, reload })
    const timer = setTimeout(() => setTicks((before) => before + 1), delayFor(value?.runs.length ?? 0))
    return () => clearTimeout(timer)
  }, [value, error])
  return value
}

export const countOf = ({ runs, more }: RunList): string =>
  `${runs.length.toLocaleString('en-US')}${more ? '+' : ''}`
