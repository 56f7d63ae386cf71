/** Limits on payload size. The Temporal server warns from 256 KiB and refuses 2 MiB. */
import { excerpt } from '../text.js'

/** A larger payload is kept in the store, and history holds a reference to it. */
export const MAX_PAYLOAD_BYTES = 200_000

/** The limit for a run's result. Clients read it without the store, so it stays in history. */
export const MAX_PUBLIC_BYTES = 160_000

/** Hashes and ids are shorter, and so stay whole. */
const MIN_CUT_CHARS = 200

export const bytesOf = (value: unknown): number => new TextEncoder().encode(JSON.stringify(value)).length

function cutTo(maxLength: number, value: unknown): unknown {
  if (typeof value === 'string') return excerpt(value, Math.max(maxLength, MIN_CUT_CHARS))
  return Array.isArray(value) ? value.slice(0, maxLength) : value
}

/** A JSON copy of `value` with its strings and arrays, at any depth, cut to about `maxLength`. */
export const shorten = <Value>(value: Value, maxLength: number): Value =>
  JSON.parse(JSON.stringify(value, (_, each: unknown) => cutTo(maxLength, each))) as Value

/** A JSON copy of `value`. If it is over `MAX_PUBLIC_BYTES`, its longest strings and arrays are shortened. */
export function fitForPublic<Value>(value: Value): Value {
  const json = JSON.stringify(value)
  let fitted = JSON.parse(json) as Value
  // Most values are far too short to be worth measuring.
  if (json.length * 3 <= MAX_PUBLIC_BYTES) return fitted
  for (let maxLength = 100_000; maxLength > 0 && bytesOf(fitted) > MAX_PUBLIC_BYTES;) {
    maxLength = Math.floor(maxLength * 0.8)
    fitted = shorten(value, maxLength)
  }
  return fitted
}

/** The first item, and as many more as fit. */
export function firstThatFit<Item>(items: Item[], bytes: number): Item[] {
  let room = bytes
  const over = items.findIndex((item) => (room -= bytesOf(item)) < 0)
  return over < 0 ? items : items.slice(0, Math.max(over, 1))
}
