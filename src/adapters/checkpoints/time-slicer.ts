import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 10

/** For a long loop of synchronous calls, which are several times faster. Await the result in each round, to let other work run. */
export function timeSlicer(): () => Promise<void> | undefined {
  let since = performance.now()
  return () => {
    if (performance.now() - since < SLICE_MS) return undefined
    return setImmediate().then(() => {
      since = performance.now()
    })
  }
}
