import { z } from 'zod'
import { checkOutput } from '../../src/activities/agent/check-output.js'
import { requireOutputSchema, schemaViolations } from '../../src/domain/agent/output-schema.js'
import { makeToolbox } from '../../src/worker/toolbox.js'
import { jsonSchemaOf } from '../../src/domain/agent/tools/tool.js'

const field = (schema: object, more = {}) => ({ type: 'object', properties: { a: schema }, ...more })
const point = { type: 'object', properties: { x: { type: 'integer' } }, required: ['x'] }

test.each<[string, object, unknown, unknown, string]>([
  ['required', field({}, { required: ['a'] }), 1, undefined, "required property 'a'"],
  ['required with no properties', { type: 'object', required: ['a'] }, 1, undefined, "property 'a'"],
  ['required beside a default', field({ default: 1 }, { required: ['a'] }), 1, undefined, "property 'a'"],
  ['enum', field({ enum: ['x', 'y'] }), 'x', 'z', '["x","y"]'],
  ['a nested object', field({ type: 'array', items: point }), [{ x: 1 }], [{ x: 1.5 }], 'a.0.x: must be'],
  ['additionalProperties', field({ ...point, additionalProperties: false }), { x: 1 }, { x: 1, y: 1 }, '"y"'],
  ['$defs', field({ $ref: '#/$defs/point' }, { $defs: { point } }), { x: 1 }, {}, "property 'x'"],
  ['definitions', field({ $ref: '#/definitions/point' }, { definitions: { point } }), { x: 1 }, {}, "'x'"],
  ['recursion', field({ $ref: '#' }), { a: {} }, { a: { a: 1 } }, 'a.a.a: must be object'],
  ['properties with no type', { properties: { a: { required: ['x'] } } }, { x: 1 }, {}, "property 'x'"],
  ['a bound with no type', field({ minimum: 3 }), 3, 2, '>= 3'],
  ['a decimal step', field({ multipleOf: 0.01 }), 19.99, 19.999, 'multiple of'],
  ['a format', field({ type: 'string', format: 'date' }), '2024-02-29', '2023-02-29', 'date'],
  ['a condition', field({ if: { type: 'string' }, then: { minLength: 2 } }), 1, 'x', 'fewer than 2'],
  ['annotations', field({ type: 'string', example: 'x', 'x-order': 1 }), 'x', 1, 'must be string'],
  [
    'a tuple of draft 7',
    field({ items: [{ type: 'string' }] }, { $schema: 'http://json-schema.org/draft-07/schema#' }),
    ['x'],
    [1],
    'a.0: must be string',
  ],
  [
    "zod's formats",
    jsonSchemaOf(z.object({ a: z.tuple([z.email(), z.uuid(), z.url(), z.string().startsWith('a-')]) })),
    ['a@example.com', '123e4567-e89b-42d3-a456-426614174000', 'https://example.com', 'a-b'],
    ['a@example.com', '123e4567-e89b-42d3-a456-426614174000', 'https://example.com', 'b'],
    'a.3: must match',
  ],
])('an output schema enforces %s', async (_, given, right, wrong, violation) => {
  const schema = await requireOutputSchema(given)
  expect(await schemaViolations(schema, { a: right })).toEqual([])
  expect((await schemaViolations(schema, { a: wrong })).join()).toContain(violation)
})

const cyclic: Record<string, unknown> = { type: 'object' }
cyclic.properties = { a: cyclic }

test.each<[string, unknown, string]>([
  ['nothing', undefined, 'not a JSON object'],
  ['text', '{"type":"object"}', 'not a JSON object'],
  ['a function inside', field({ default: () => 1 }), 'not a JSON object'],
  ['a cycle', cyclic, 'circular'],
  ['an example in place of a schema', { name: 'string' }, '"type": "object"'],
  ['a list schema', { type: 'array' }, '"type": "object"'],
  ['a misspelled keyword', field({}, { requried: ['a'] }), 'requried'],
  ['a misspelled type', field({ type: 'str' }), 'type'],
  ['an unknown format', field({ type: 'string', format: 'phone' }), 'phone'],
  ['a broken pattern', field({ pattern: '(' }), 'regular expression'],
  ['a missing definition', field({ $ref: '#/$defs/none' }), '#/$defs/none'],
  ['a reference to another file', field({ $ref: 'other.json' }), 'other.json'],
  ['a reference to itself alone', { type: 'object', $ref: '#' }, 'stack'],
  ['$async', field({}, { $async: true }), '$async'],
  ['a huge schema', field({ description: 'x'.repeat(100_000) }), 'over 100000 characters'],
])('an output schema is refused for %s', async (_, given, cause) => {
  await expect(requireOutputSchema(given)).rejects.toMatchObject({
    name: 'WaggleError',
    code: 'invalid_input',
    message: expect.stringContaining(cause),
  })
})

test.each([
  ['holds', 'run', 'https://example.com', { kind: 'output' }],
  [
    'fails',
    'run',
    'http://example.com',
    { kind: 'refuse', reason: expect.stringContaining('url: needs TLS') },
  ],
  ['throws', 'run', 'no address', { kind: 'refuse', reason: expect.stringContaining('Invalid URL') }],
  ["is another run's", 'other', 'no address', { kind: 'output' }],
])("an output is judged where a refinement of the toolbox's zod schema %s", async (_, uid, url, action) => {
  const schema = z.object({
    url: z.string().refine(async (text) => new URL(text).protocol === 'https:', 'needs TLS'),
  })
  const toolbox = makeToolbox({})
  toolbox.outputSchemas.set('run', schema)
  const [spec, step] = [{ output: jsonSchemaOf(schema) }, { toolbox, uid, redact: String }]
  expect(await checkOutput({ kind: 'output', output: { url }, summary: '' }, spec, step)).toMatchObject(
    action,
  )
})
