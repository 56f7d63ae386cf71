/** The runs that wait. The frame reads them once, for the count, the notifications and the inbox. */
import { useLayoutEffect, useState } from 'preact/hooks'
import type { RunList } from '../../client/index.js'
import { createStore } from '../lib/store.js'
import { useResource, type Resource } from '../lib/use-resource.js'

/** A list of 1,000 takes the server 0.4 s, so the first request asks only for enough to fill the screen. */
const FIRST_LIMIT = 100
const FULL_LIMIT = 5000

/** Whether a longer list is on its way. */
export const isPartial = ({ runs, more }: RunList): boolean => more && runs.length < FULL_LIMIT

/** A long list is read less often. */
const delayFor = (runs: number): number => (runs < 100 ? 2000 : runs < 500 ? 6000 : 15_000)

export const waitingRuns = createStore<Resource<RunList>>({ reload: () => undefined })

export function useWaitingRunsReader(): RunList | undefined {
  const [ticks, setTicks] = useState(0)
  const [limit, setLimit] = useState(FIRST_LIMIT)
  const path = `/runs?waiting=true&limit=${limit}`
  const { value, error, reload } = useResource<RunList>(path, { version: ticks, key: 'waiting' })
  useLayoutEffect(() => {
    waitingRuns.set({ value, error, reload })
    if (value?.more) setLimit(FULL_LIMIT)
    const timer = setTimeout(() => setTicks((before) => before + 1), delayFor(value?.runs.length ?? 0))
    return () => clearTimeout(timer)
  }, [value, error])
  return value
}

export const countOf = ({ runs, more }: RunList): string =>
  `${runs.length.toLocaleString('en-US')}${more ? '+' : ''}`
