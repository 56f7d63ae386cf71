/** What `bd export` writes: one issue of beads on each line, as JSON. `bd list --json` gives them as an array. */
import { z } from 'zod'
import { WaggleError } from '../../errors.js'
import { isObject, jsonIn } from '../../json.js'
import * as field from './fields.js'
import type { Task } from './model.js'

const dependencySchema = z.preprocess(
  field.withPlainKeys,
  z.object({ dependsonid: field.idField, type: field.wordField }),
)

const recordSchema = z.looseObject({
  id: field.idField,
  title: field.titleField,
  status: field.wordField,
  issuetype: field.wordField,
  dependencies: field.listField(dependencySchema),
})

/** Agents keep their own records in beads too. */
const NOT_WORK = new Set(['message', 'event', 'agent', 'role', 'rig', 'gate', 'merge-request'])

const isMemory = (json: unknown): boolean => isObject(json) && json._type === 'memory'

/** Whether this JSON can be a line of an export. An id and a title alone could be those of a JSON schema. */
export function isBeadsRecord(json: unknown): boolean {
  const record = field.withPlainKeys(json)
  if (!isObject(record)) return false
  const has = (key: string) => key in record
  return isMemory(json) || (has('id') && has('title') && ['status', 'issuetype', 'dependencies'].some(has))
}

/** An array has no other mark, and one of task-master's tasks would lose its subtasks here. */
export const isBeadsArray = (json: unknown): json is unknown[] =>
  Array.isArray(json) && json.some((item) => isObject(item) && 'issue_type' in item)

export function readIssue(json: unknown, where: string): Task {
  const record = field.readRecord(recordSchema, json, where)
  const targets = (type: string) =>
    record.dependencies.filter((each) => (each.type || 'blocks') === type).map((each) => each.dependsonid)
  const status = record.status || 'open'
  const state = field.stateOf(status)
  if (state === 'open' && record.dependencies.length === 0 && Number(record.dependencycount) > 0)
    throw new WaggleError(`${where} has dependencies, and does not name them. Use \`bd export\`, which does.`)
  const kind = record.istemplate === true ? 'template' : record.pinned === true ? 'pinned note' : undefined
  const notWork = kind ?? (NOT_WORK.has(record.issuetype) ? record.issuetype : undefined)
  return {
    id: record.id,
    title: record.title,
    ...(state === 'open' && notWork
      ? { status: `${notWork}, not work`, state: 'optional' }
      : { status, state }),
    text: field.textOf(record),
    needs: targets('blocks'),
    parent: targets('parent-child')[0],
  }
}

export function readBeads(lines: string[]): Task[] {
  return lines.flatMap((line, index) => {
    if (line.trim() === '') return []
    const json = jsonIn(line)
    if (json === undefined)
      throw new WaggleError(`Line ${index + 1} is not JSON. Correct it, or run \`bd export\` again.`)
    return isMemory(json) ? [] : [readIssue(json, `Line ${index + 1}`)]
  })
}
