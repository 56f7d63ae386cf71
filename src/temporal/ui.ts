import { setTimeout as sleep } from 'node:timers/promises'
import type { Target } from './connection.js'

/**
 * Whether the UI can show runs within the time given. The UI first dials the server before it is listening, and
 * answers 503 until its next dial: a second later, or more after a slow start.
 */
export async function uiAnswers(
  { url, namespace }: Pick<Target, 'url' | 'namespace'>,
  withinMs = 20_000,
): Promise<boolean> {
  const signal = AbortSignal.timeout(withinMs)
  while (!signal.aborted) {
    const response = await fetch(`${url}/api/v1/namespaces/${namespace}`, { signal }).catch(() => undefined)
    await response?.body?.cancel()
    if (response?.ok) return true
    await sleep(50)
  }
  return false
}
