/**
 * Keeps a whole memo small enough for any server. Temporal terminates a workflow whose memo is over the limit, which
 * is 40 kB in its Cloud. The workflow interceptors use this module, so it imports no library.
 */
import { bytesOf, shorten } from './sizes.js'

/** For the fields' names and values. With the list of excerpts, the encoded memo stays under 32 kB. */
const MAX_MEMO_BYTES = 30_000

/** What protobuf and a payload's metadata add to a field, rounded up. */
const BYTES_PER_FIELD = 48

/** The lengths to which strings and arrays may be cut. With few to choose from, an excerpt seldom changes. */
const LENGTHS = [...new Set(Array.from({ length: 47 }, (_, step) => Math.floor(1.25 ** step)))]

type Fields = Record<string, unknown>

interface FittedMemo {
  /** What to give the server. If any field is cut, `excerpts` has the hash of its whole value. */
  memo: Fields & { excerpts?: Record<string, string> }
  /** The whole value of each field that is cut. */
  whole: Fields
}

const overheadOf = (name: string): number => bytesOf(name) + BYTES_PER_FIELD

/** Two 32-bit multiplicative hashes, since a workflow has no `crypto`. It only tells one run's values apart. */
function contentHash(value: unknown): string {
  const json = JSON.stringify(value)
  let [high, low] = [0x811c9dc5, json.length]
  for (let index = 0; index < json.length; index++) {
    high = Math.imul(high ^ json.charCodeAt(index), 0x01000193)
    low = Math.imul(low ^ (low >>> 15) ^ high, 0x9e3779b1)
  }
  return [high, low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('')
}

/** The most that one field may take, so that only the largest are cut. Infinity if all fit. */
function fairShare(sizes: number[]): number {
  let room = MAX_MEMO_BYTES
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = room / (sizes.length - index)
    if (size > share) return share
    room -= size
  }
  return Infinity
}

/** The longest excerpt that fits, found by bisection. Undefined if none does. */
function excerptOf(name: string, value: unknown, bytes: number): unknown {
  const keepsLatest = name === 'notices' || name === 'verdicts'
  let best: unknown
  for (let [low, high] = [0, LENGTHS.length - 1]; low <= high;) {
    const middle = Math.floor((low + high) / 2)
    const length = LENGTHS[middle] ?? 1
    const candidate = shorten(keepsLatest && Array.isArray(value) ? value.slice(-length) : value, length)
    if (bytesOf(candidate) <= bytes) [best, low] = [candidate, middle + 1]
    else high = middle - 1
  }
  return best
}

/** The fields that have to be cut, each with the bytes that its excerpt may take. */
export function oversizedFields(memo: Fields): Map<string, number> {
  const fields = Object.entries(memo)
    .filter(([name, value]) => name !== 'excerpts' && value !== undefined)
    .map(([name, value]) => ({ name, size: overheadOf(name) + bytesOf(value) }))
  const share = fairShare(fields.map(({ size }) => size))
  return new Map(
    fields.filter(({ size }) => size > share).map(({ name }) => [name, share - overheadOf(name)]),
  )
}

/** Cuts the largest fields to excerpts of the same shape, until the memo fits. */
export function fitMemo(given: Fields): FittedMemo {
  const memo: FittedMemo['memo'] = { ...given }
  const whole: Fields = {}
  const excerpts: Record<string, string> = {}
  for (const [name, bytes] of oversizedFields(given)) {
    whole[name] = given[name]
    memo[name] = excerptOf(name, given[name], bytes)
    excerpts[name] = contentHash(given[name])
  }
  if (Object.keys(excerpts).length > 0) memo.excerpts = excerpts
  else delete memo.excerpts
  return { memo, whole }
}
