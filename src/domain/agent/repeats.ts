/** Detects an agent that repeats a failing call, alone or alternating with others. */
import type { Cause } from '../run/memo.js'
import { oneLine } from '../text.js'

const WARN_AT = 3
const PARK_AT = 5
const MAX_REMEMBERED = 16

export interface Failing {
  call: string
  times: number
}

export interface Attempt {
  /** A hash of the tool's name and arguments. */
  fingerprint: string
  summary: string
  /** Missing where the call succeeded. */
  failure?: string
}

const inKeyOrder = (_: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value

/** FNV-1a, since workflow code has no crypto. A rare clash costs only a miscount. */
export function fingerprintOf(value: unknown): string {
  const text = JSON.stringify(value, inKeyOrder)
  let hash = 0x811c9dc5
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return (hash >>> 0).toString(36)
}

/** Counts one reply's calls. Duplicates in a reply count once, so the model reads the warning before the run parks. */
export function judgeRepeats(
  agent: string,
  before: Failing[],
  attempts: Attempt[],
): { failing?: Failing[]; warning?: string; park?: Cause } {
  const lastSuccess = attempts.findLastIndex(({ failure }) => failure === undefined)
  const earlier = lastSuccess < 0 ? before : []
  const failed = attempts.slice(lastSuccess + 1).map((attempt) => {
    const call = fingerprintOf([attempt.fingerprint, attempt.failure])
    return { ...attempt, call, times: 1 + (earlier.find((each) => each.call === call)?.times ?? 0) }
  })
  const [worst] = failed.toSorted((a, b) => b.times - a.times)
  if (!worst) return earlier.length > 0 ? { failing: earlier } : {}

  const { summary, failure = '', times } = worst
  if (times >= PARK_AT) {
    const message =
      `The agent ${agent} made the same failing call ${times} times (${summary}), and got: ${oneLine(failure, 240)} ` +
      'Fix the cause or change the model, then resume.'
    return { park: { reason: 'repeated_failure', message } }
  }
  const warning =
    `This call has failed ${times} times in the same way: ${summary}\n` +
    'Do something else, or say what stops you. If you go on repeating it, the run will be stopped.'
  const counts = new Map([...earlier, ...failed].map((each) => [each.call, each.times]))
  const failing = [...counts]
    .map(([call, times]) => ({ call, times }))
    .sort((a, b) => a.times - b.times)
    .slice(-MAX_REMEMBERED)
  return { failing, warning: times === WARN_AT ? warning : undefined }
}
