/** Reads the parts of a tool's JSON Schema that say what form its arguments have. */
import type { JsonObject } from '../../domain/agent/output.js'
import { isObject } from '../../domain/json.js'

const MAX_DEPTH = 8

export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

export const propertiesOf = ({ properties }: JsonObject): JsonObject =>
  isObject(properties) ? properties : {}

/** Follows a reference within `root`. One that leads nowhere allows anything. */
function resolved(schema: unknown, root: JsonObject): JsonObject {
  if (!isObject(schema)) return {}
  const { $ref, ...rest } = schema
  if (typeof $ref !== 'string') return schema
  const steps = $ref.split('/').slice(1)
  const target = steps.reduce<unknown>((node, step) => (isObject(node) ? node[step] : undefined), root)
  return { ...($ref.startsWith('#') && isObject(target) && target), ...rest }
}

function both(one: JsonObject, other: JsonObject): JsonObject {
  const properties = { ...propertiesOf(one) }
  for (const [name, schema] of Object.entries(propertiesOf(other)))
    properties[name] = { ...(properties[name] as object), ...(schema as object) }
  return { ...one, ...other, properties, required: [...listIn(one.required), ...listIn(other.required)] }
}

/** The forms that a value may have, each with no `anyOf`, `oneOf`, `allOf` or `$ref` at its top. */
export function formsOf(schema: unknown, root: JsonObject, depth = 0): JsonObject[] {
  const { anyOf, oneOf, allOf, ...own } = resolved(schema, root)
  if (depth === MAX_DEPTH) return [{}]
  const formsIn = (each: unknown) => formsOf(each, root, depth + 1)
  const choices = [
    ...('$ref' in own ? [formsIn({ $ref: own.$ref })] : []),
    ...[anyOf, oneOf].map((list) => listIn(list).flatMap(formsIn)),
    ...listIn(allOf).map(formsIn),
  ].filter((forms) => forms.length > 0)
  return choices.reduce((forms, more) => forms.flatMap((form) => more.map((each) => both(form, each))), [own])
}
