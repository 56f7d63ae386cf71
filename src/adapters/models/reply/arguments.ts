/** Reads a call's arguments by its tool's schema, where the model's spelling leaves one reading. */
import type { JsonObject } from '../../../domain/agent/output.js'
import { isObject, jsonIn } from '../../../domain/json.js'
import { formsOf, listIn, propertiesOf } from '../schema.js'

/** Arguments may be JSON, JSON in a JSON string, or an object already. Undefined if they are no object. */
export function argumentsIn(given: unknown): JsonObject | undefined {
  if (typeof given === 'string') return argumentsIn(jsonIn(given.trim() || '{}'))
  return isObject(given) ? given : undefined
}

const typeOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value

function allows(form: JsonObject, value: unknown): boolean {
  const listed = 'const' in form ? [form.const] : listIn(form.enum)
  const types = [form.type ?? listed.map(typeOf)].flat()
  if (value === null && form.nullable === true) return true
  return (
    types.length === 0 ||
    types.includes(typeOf(value)) ||
    (types.includes('integer') && Number.isInteger(value))
  )
}

/** A number that JavaScript would round, such as a long id, is left as it was written. */
function valueIn(text: string): unknown {
  const value = jsonIn(text.replace(/^(True|False)$/, (word) => word.toLowerCase()))
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? undefined : value
}

function fitted(given: unknown, schemas: unknown[], root: JsonObject): unknown {
  const all = schemas.flatMap((schema) => formsOf(schema, root))
  const formsFor = (value: unknown) => all.filter((form) => allows(form, value))
  const read = typeof given === 'string' && formsFor(given).length === 0 ? valueIn(given) : undefined
  const value = read !== undefined && formsFor(read).length > 0 ? read : given
  const forms = formsFor(value)
  if (Array.isArray(value)) {
    const items = forms.map((form) => form.items)
    return value.map((item) => fitted(item, items, root))
  }
  if (!isObject(value) || forms.length === 0) return value

  const fields = Object.entries(value).flatMap(([name, field]) => {
    const declared = forms.flatMap((form) => propertiesOf(form)[name] ?? [])
    const isRequired = forms.every((form) => listIn(form.required).includes(name))
    const takesNull = () => declared.flatMap((each) => formsOf(each, root)).some((form) => allows(form, null))
    const meansAbsent = field === null && declared.length > 0 && !isRequired && !takesNull()
    return meansAbsent ? [] : [[name, fitted(field, declared, root)] as const]
  })
  return Object.fromEntries(fields)
}

/** Reads lists, objects, numbers and booleans that came as text, and leaves out optional fields that came as null. */
export const fittedTo = (schema: JsonObject, input: JsonObject): JsonObject =>
  fitted(input, [schema], schema) as JsonObject

/** Takes the arguments out of a second wrapper, such as `{ "arguments": { … } }`, that the tool does not ask for. */
export function unwrapped(schema: JsonObject, input: JsonObject): JsonObject {
  const { name, ...rest } = input
  const [[key, inner] = ['', undefined], ...others] = Object.entries(rest)
  const declared = formsOf(schema, schema).flatMap((form) => Object.keys(propertiesOf(form)))
  const isWrapper =
    /^(arguments|parameters)$/.test(key) &&
    others.length === 0 &&
    declared.length > 0 &&
    !Object.keys(input).some((field) => declared.includes(field))
  return (isWrapper && argumentsIn(inner)) || input
}
