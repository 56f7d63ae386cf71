/**
 * Validates structured output against a JSON Schema. It uses Ajv, since `z.fromJSONSchema` silently skips
 * constraints, such as all those of a schema with no `type`. Workflow code must not import this module.
 */
import type { ErrorObject, Options, ValidateFunction } from 'ajv'
import { z } from 'zod'
import { messageOf, WaggleError } from '../errors.js'
import { MAX_TEXT_CHARS } from '../run/input.js'
import type { JsonObject } from './output.js'

/** An unknown keyword or format is an error, so that a typo cannot switch a constraint off. */
const OPTIONS: Options = {
  allErrors: true,
  strictSchema: true,
  strictTypes: false,
  strictTuples: false,
  allowMatchingProperties: true,
  ownProperties: true,
  multipleOfPrecision: 9,
}

/** Keywords that OpenAPI and schema generators add, and that constrain nothing. */
const ANNOTATION = /^(x-[\w-]+|example|discriminator|markdownDescription|propertyOrdering)$/

/** Loaded on first use, since most runs have no output schema. */
async function validatorClassFor(draft: string) {
  if (/draft-0[467]/.test(draft)) return (await import('ajv')).Ajv
  if (draft.includes('2019-09')) return (await import('ajv/dist/2019.js')).Ajv2019
  return (await import('ajv/dist/2020.js')).Ajv2020
}

function objectsIn(value: unknown): JsonObject[] {
  if (typeof value !== 'object' || value === null) return []
  return [value as JsonObject, ...Object.values(value).flatMap(objectsIn)]
}

async function compile({ $schema, ...schema }: JsonObject): Promise<ValidateFunction> {
  const ajv = new (await validatorClassFor(String($schema)))(OPTIONS)
  const { default: formats } = await import('ajv-formats')
  formats.default(ajv)
  // Ajv's own `$async` would turn the verdict into a promise.
  ajv.removeKeyword('$async')
  const objects = objectsIn(schema)
  ajv.addVocabulary([...new Set(objects.flatMap(Object.keys))].filter((key) => ANNOTATION.test(key)))
  // zod writes formats of its own, such as `starts_with`, beside a pattern that enforces them.
  for (const { format, pattern } of objects) {
    if (typeof format === 'string' && typeof pattern === 'string' && !ajv.formats[format])
      ajv.addFormat(format, true)
  }
  return ajv.compile(schema)
}

function describeError({ instancePath, message = 'is wrong', params }: ErrorObject): string {
  const detail: unknown =
    params.allowedValues ?? params.allowedValue ?? params.additionalProperty ?? params.unevaluatedProperty
  const field = instancePath.slice(1).replaceAll('/', '.')
  return `${field && `${field}: `}${message}${detail === undefined ? '' : ` (${JSON.stringify(detail)})`}`
}

/** Every way in which `value` breaks the schema, each with the name of its field. */
export async function schemaViolations(schema: JsonObject, value: JsonObject): Promise<string[]> {
  const validate = await compile(schema)
  return validate(value) ? [] : (validate.errors ?? []).map(describeError)
}

/** Returns `given` if it is a JSON Schema of an object that can be enforced in full, and throws otherwise. */
export async function requireOutputSchema(given: unknown): Promise<JsonObject> {
  try {
    if (JSON.stringify(given ?? null).length > MAX_TEXT_CHARS)
      throw new Error(`it is over ${MAX_TEXT_CHARS} characters`)
    const { data: schema } = z.record(z.string(), z.json()).safeParse(given)
    if (!schema) throw new Error('it is not a JSON object')
    if ((schema.type ?? (schema.properties && 'object')) !== 'object')
      throw new Error('its top level does not have "type": "object"')
    // A reference that only leads to itself shows when the schema is first used.
    await schemaViolations(schema, {})
    return schema
  } catch (error) {
    const cause = messageOf(error)
      .replace(/^strict mode: | ignored(?= in schema)/g, '')
      .replace(/\s+/g, ' ')
    throw new WaggleError(`Invalid output schema: ${cause}. Give a valid JSON Schema of an object.`, {
      cause: error,
    })
  }
}
