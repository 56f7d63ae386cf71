import type { JsonObject } from '../../../domain/agent/output.js'
import { formsOf, listIn, propertiesOf } from '../schema.js'

const COMBINATORS = ['anyOf', 'oneOf', 'allOf', '$ref']

/** One object schema that allows every form of the given one. The tool still checks its own arguments. */
export function flattened(schema: JsonObject): JsonObject {
  if (!COMBINATORS.some((keyword) => keyword in schema)) return schema
  const { anyOf, oneOf, allOf, $ref, additionalProperties, ...rest } = schema
  const forms = formsOf(schema, schema)
  const variants = new Map<string, Map<string, unknown>>()
  for (const [name, property] of forms.flatMap((form) => Object.entries(propertiesOf(form))))
    variants.set(
      name,
      (variants.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(property), property),
    )
  const properties = [...variants].map(([name, distinct]) => {
    const anyOf = [...distinct.values()]
    return [name, anyOf.length === 1 ? anyOf[0] : { anyOf }] as const
  })

  const needs = forms.map((form) => [...new Set(listIn(form.required))])
  const required = needs.reduce((common, names) => common.filter((name) => names.includes(name)))
  const choices = [...new Set(needs.map((names) => `{${names.join(', ')}}`))]
  const hint = choices.length > 1 && `Give one of these sets of arguments: ${choices.join(' or ')}.`
  return {
    ...rest,
    type: 'object',
    properties: Object.fromEntries(properties),
    required,
    ...(hint && { description: [rest.description, hint].join(' ').trim() }),
  }
}
