/** The fields that both formats of task list have, in the forms that tools and people write them. */
import { z } from 'zod'
import { describeIssues, WaggleError } from '../../errors.js'
import { isObject } from '../../json.js'
import { oneLine, paragraphs } from '../../text.js'
import type { Task } from './model.js'

const STATES = new Map<string, Task['state']>([
  ...['done', 'completed', 'complete', 'closed'].map((status) => [status, 'finished'] as const),
  ...['cancelled', 'canceled', 'tombstone'].map((status) => [status, 'finished'] as const),
  ...['deferred', 'pinned'].map((status) => [status, 'optional'] as const),
])

/** An unknown status counts as open, so that no task is lost to a spelling. */
export const stateOf = (status: string): Task['state'] => STATES.get(status) ?? 'open'

export const idField = z
  .union([z.string(), z.number()], { error: 'must be a number or a text' })
  .transform((id) => oneLine(String(id), 200))
  .refine((id) => id !== '', 'is empty')

export const titleField = z.string({ error: 'must be a text' }).transform((title) => oneLine(title, 500))

export const wordField = z
  .string()
  .nullish()
  .transform((word) => oneLine(word ?? '', 40).toLowerCase())

export const listField = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (value === '' ? [] : [value ?? []].flat()), z.array(item))

const keyOf = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '')

/** The object with its keys in lower case and with no separators, so that `testStrategy` and `test_strategy` are one. */
export const withPlainKeys = (value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, each]) => [keyOf(key), each])) : value

export function readRecord<Value>(schema: z.ZodType<Value>, record: unknown, where: string): Value {
  const parsed = schema.safeParse(withPlainKeys(record))
  if (parsed.success) return parsed.data
  throw new WaggleError(`${where} is not a task (${oneLine(describeIssues(parsed.error), 300)}). Correct it.`)
}

function asText(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => `- ${asText(item)}`).join('\n')
  return typeof value === 'string' ? value.trim() : JSON.stringify(value)
}

const LABELS = ['Description', 'Details', 'Design', 'Acceptance criteria', 'Test strategy', 'Notes']

/** The record's fields that are named like the labels, each under its label. */
export const textOf = (record: Record<string, unknown>): string =>
  paragraphs(
    ...LABELS.map((label) => {
      const text = asText(record[keyOf(label)] ?? '')
      return text && `${label}:\n${text}`
    }),
  )
