/** A tool of the MCP server. Its listing and the check of its arguments are both made from this. */
import type { Tool as Listing } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import type { Hive, Service } from '../../client/index.js'
import { parseInput } from '../../domain/errors.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Elicitations } from './elicitations.js'

export interface Call {
  hive: Hive
  service: Service
  /** What the person has given every run. */
  settings: Settings
  allowsYes: boolean
  elicitations: Elicitations
  /** When the request came, in milliseconds since the epoch. */
  receivedAt: number
  /** Aborted when the client cancels the request or leaves. It ends a wait, and never a run. */
  signal: AbortSignal
  progress: (message: string) => void
}

interface ToolSpec<Schema extends z.ZodType> {
  name: string
  description: string
  input: Schema
  /** What the client is shown, where that is less than `input`. */
  listed?: z.ZodObject
  readOnly?: boolean
  handle: (input: z.output<Schema>, call: Call) => Promise<object>
}

export interface Tool {
  listing: Listing
  call: (input: Record<string, unknown>, call: Call) => Promise<object>
}

export const runId = z.string().min(1).describe("The run's runId")

export function defineTool<Schema extends z.ZodType>(spec: ToolSpec<Schema>): Tool {
  const { name, description, input, listed = input, readOnly = false, handle } = spec
  const { $schema, ...inputSchema } = z.toJSONSchema(listed, { io: 'input' })
  return {
    listing: {
      name,
      description,
      inputSchema: inputSchema as Listing['inputSchema'],
      annotations: { readOnlyHint: readOnly },
    },
    // Results call the id `runId`, and callers copy that name.
    call: ({ runId, ...given }, call) =>
      handle(parseInput(input, runId === undefined ? given : { id: runId, ...given }, 'arguments'), call),
  }
}
