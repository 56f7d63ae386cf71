// What constrained decoding holds research's proposals to.
import { jsonSchemaOf } from '../../src/domain/agent/tools/tool.js'
import { briefSchema } from '../../src/domain/research/brief/index.js'
import { briefPrompt, continuationPrompt, planPrompt } from '../../src/domain/research/planning/prompts.js'

const brief = briefSchema.parse({
  goal: 'Ferries',
  scope_items: [{ id: 'fares', topic: 'Fares', questions: ['What does a ticket cost?'] }],
})
const sources = { databases: [], apis: [], paths: ['corpus'], urls: [] }
const schemas = {
  brief: briefPrompt({ question: 'Ferries?', mayAsk: true }, 4000).schema,
  continuation: continuationPrompt({ brief, context: 'And bicycles?' }, 4000).schema,
  plan: planPrompt({ brief, depth: 'standard', round: 1, sources }, 4000).schema,
}

/** The lists and strings in a JSON schema that could go on forever. */
function unbounded(schema: unknown): unknown[] {
  if (typeof schema !== 'object' || schema === null) return []
  const isOpen =
    (schema.type === 'array' && !schema.maxItems) ||
    (schema.type === 'string' && !schema.maxLength && !schema.enum)
  return [...(isOpen ? [schema] : []), ...Object.values(schema).flatMap(unbounded)]
}

test.each(Object.entries(schemas))('every list and string of a %s ends', (_, schema) => {
  expect(unbounded(jsonSchemaOf(schema))).toEqual([])
})

test('a round has tasks, as many as its items may have, and for open items only', () => {
  expect(jsonSchemaOf(schemas.plan)).toMatchObject({
    properties: {
      tasks: {
        minItems: 1,
        maxItems: 2,
        items: {
          properties: { scope_item_id: { enum: ['fares'] } },
          required: ['scope_item_id', 'kind', 'description', 'search_queries'],
        },
      },
    },
  })
})

test('a reply that is past the bounds is still read', () => {
  const task = { scope_item_id: 'FARES', kind: 'data', description: 'x'.repeat(900), search_queries: [] }
  expect(schemas.plan.parse({ tasks: [task, task, task] }).tasks).toHaveLength(3)
})
