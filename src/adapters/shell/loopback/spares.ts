/** Making a loopback starts Node, which takes longer than most checks. So one that nothing used serves a later command. */
import type { Loopback } from './loopback.js'

/** An idle loopback holds no process, only a few descriptors. */
export const IDLE_MS = 120_000

/** Each with its `origin`: all that decided which programs make and enter it. */
const spares = new Map<Loopback, { origin: string; timer: NodeJS.Timeout }>()

export function takeSpare(origin: string): Loopback | undefined {
  const [loopback, spare] = [...spares].find(([, each]) => each.origin === origin) ?? []
  clearTimeout(spare?.timer)
  if (loopback) spares.delete(loopback)
  return loopback
}

export function keepOrClose(loopback: Loopback, origin: string): void {
  const close = () => {
    spares.delete(loopback)
    loopback.close()
  }
  if (loopback.isUntouched) spares.set(loopback, { origin, timer: setTimeout(close, IDLE_MS).unref() })
  else close()
}
