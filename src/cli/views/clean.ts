/** Strips control characters, so that text from a model, a command or a file cannot control the terminal. */
import { plainText } from '../../domain/text.js'

// Colour and cursor sequences are removed whole. Other sequences keep their text, so that none can hide part of a plan.
const CONTROLS = /[^\P{Cc}\n\t](?:\[[0-?]*[ -/]*[@-~])?|[\u202a-\u202e\u2066-\u2069]/gu

export const clean = (text: string): string => plainText(text).replace(CONTROLS, '')

/** A deep copy with every string cleaned. Views call it first, so that no field is missed. */
export function cleanAll<Value>(value: Value): Value {
  if (typeof value === 'string') return clean(value) as Value
  if (Array.isArray(value)) return value.map(cleanAll) as Value
  if (typeof value !== 'object' || value === null || value instanceof Date) return value
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, cleanAll(each)])) as Value
}

/** Escapes every control character, since `JSON.stringify` escapes only the first 32. */
export const safeJson = (value: object): string =>
  JSON.stringify(value).replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
