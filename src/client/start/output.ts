/** Structured output, as a caller gives its schema and gets its value. */
import { z } from 'zod'
import { requireTextFile } from '../../adapters/fs/encoding.js'
import { requireOutputSchema } from '../../domain/agent/output-schema.js'
import type { JsonObject } from '../../domain/agent/output.js'
import { describeIssues, messageOf, WaggleError } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import type { RunResult } from '../runs/result.js'
import { requireJson } from '../../domain/json.js'

/** A zod 4 schema or a JSON Schema, of an object. */
export type OutputSchema<Output = JsonObject> = z.ZodType<Output> | (JsonObject & { _zod?: never })

export const zodSchemaIn = <Output>(schema: unknown): z.ZodType<Output> | undefined =>
  typeof schema === 'object' && schema !== null && '_zod' in schema
    ? (schema as z.ZodType<Output>)
    : undefined

function toJsonSchema(schema: z.ZodType): JsonObject {
  try {
    const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input' })
    return rest
  } catch (error) {
    throw new WaggleError(`Invalid output schema: ${messageOf(error)}. Use only types that JSON has.`)
  }
}

/** The schema in the form that a workflow's input takes. */
export async function outputSchemaAsJson(schema: unknown): Promise<JsonObject | undefined> {
  if (schema === undefined) return undefined
  const zodSchema = zodSchemaIn(schema)
  if (!zodSchema && typeof schema === 'object' && schema !== null && '_def' in schema)
    throw new WaggleError('Invalid output schema: it is a zod 3 schema. Use zod 4, or a JSON Schema.')
  return requireOutputSchema(zodSchema ? toJsonSchema(zodSchema) : schema)
}

const MAX_FILE_MB = 4

export async function readOutputSchema(file: string): Promise<JsonObject> {
  let schema: unknown
  try {
    schema = requireJson(await requireTextFile(file, MAX_FILE_MB))
  } catch (error) {
    if (error instanceof WaggleError) throw error
    throw new WaggleError(
      `The output schema ${file} cannot be read (${oneLine(messageOf(error), 200)}). Name a JSON Schema file.`,
    )
  }
  return requireOutputSchema(schema)
}

/** Applies a zod schema's defaults and transforms. A worker in another process could not check its refinements. */
export async function withParsedOutput<Output>(
  result: RunResult,
  schema: unknown,
): Promise<RunResult<Output>> {
  const zodSchema = zodSchemaIn<Output>(schema)
  if (!zodSchema || result.output === undefined) return result as RunResult<Output>
  const parsed = await zodSchema.safeParseAsync(result.output)
  if (parsed.success) return { ...result, output: parsed.data }
  throw new WaggleError(
    `The output of run ${result.runId} does not fit the schema (${describeIssues(parsed.error)}). Read it unchecked with hive.get(id).status().`,
    { code: 'refused' },
  )
}
