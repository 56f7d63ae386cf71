/** Reads the standard `mcpServers` file. Expanded variables may hold secrets, so the result is never stored. */
import { readFile } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import { codeOf, describeIssues, messageOf, WaggleError, type ErrorCode } from '../../domain/errors.js'
import { decode } from '../fs/encoding.js'
import type { Env } from '../secrets.js'

const stringMap = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()], 'must be text'))
const toolSelection = z.union([z.boolean(), z.array(z.string())], 'must be true, false or a list of tools')

// Other clients keep fields of their own in this file, so unknown ones pass.
const entrySchema = z.object({
  type: z.enum(['stdio', 'http', 'streamable-http', 'streamableHttp', 'sse']).optional(),
  command: z.string().min(1).optional(),
  args: z.array(z.string()).default([]),
  env: stringMap.default({}),
  cwd: z.string().default('.'),
  url: z.string().optional(),
  headers: stringMap.default({}),
  disabled: z.boolean().default(false),
  readOnly: toolSelection.default(false),
  needsApproval: toolSelection.default(false),
})
type ServerEntry = z.infer<typeof entrySchema>

const normalise = (field: string) => field.toLowerCase().replace(/[_-]/g, '')
const FIELDS = new Map(Object.keys(entrySchema.shape).map((field) => [normalise(field), field]))

/** Accepts other spellings of a field. If `needs_approval` passed as an unknown field, its tools would be unguarded. */
const withCanonicalFields = (entry: unknown): unknown =>
  typeof entry === 'object' && entry !== null
    ? Object.fromEntries(
        Object.entries(entry).map(([field, value]) => [FIELDS.get(normalise(field)) ?? field, value]),
      )
    : entry

const fileSchema = z.object({
  mcpServers: z.record(
    z.string().min(1),
    z.preprocess(withCanonicalFields, entrySchema),
    'must be an object with an entry for each server',
  ),
})

export type Endpoint =
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { type: 'http' | 'sse'; url: string; headers: Record<string, string> }

export interface McpServer extends Pick<ServerEntry, 'readOnly' | 'needsApproval'> {
  name: string
  /** The config file. */
  file: string
  endpoint: Endpoint
  /** The variables that were expanded. */
  variables: Record<string, string>
}

const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g

const invalid = (file: string, problem: string, code?: ErrorCode) =>
  new WaggleError(`Invalid MCP config ${file}: ${problem}`, { code })

const isSendable = (header: string, value: string) =>
  /^[\w!#$%&'*+.^`|~-]+$/.test(header) && /^[\t -~\u0080-\u00ff]*$/.test(value.trim())

function serverOf(name: string, entry: ServerEntry, file: string, env: Env): McpServer {
  const variables: Record<string, string> = {}
  const refuse = (field: string, problem: string, code?: ErrorCode): never => {
    throw invalid(file, `mcpServers.${name}.${field}: ${problem}`, code)
  }
  const expand = (field: string, text: string = refuse(field, 'is missing; give a "command" or a "url"')) =>
    text.replace(VARIABLE, (_, variable: string, fallback: string | undefined) => {
      const value = env[variable]
      if (value) return (variables[variable] = value)
      return (
        fallback ?? value ?? refuse(field, `${variable} is not set; set it, or disable this server`, 'setup')
      )
    })
  const expandAll = (field: 'env' | 'headers') =>
    Object.fromEntries(
      Object.entries(entry[field]).map(([key, value]) => [key, expand(`${field}.${key}`, String(value))]),
    )

  const program = (): Endpoint => ({
    type: 'stdio',
    command: expand('command', entry.command),
    args: entry.args.map((arg, index) => expand(`args.${index}`, arg)),
    env: expandAll('env'),
    cwd: resolve(dirname(file), expand('cwd', entry.cwd)),
  })
  const remote = (): Endpoint => {
    const url = URL.parse(expand('url', entry.url))
    if (!url || !/^https?:$/.test(url.protocol))
      return refuse('url', 'must be an http:// or https:// address')
    if (url.username || url.password) refuse('url', 'holds a password; send it in "headers"')
    const headers = expandAll('headers')
    for (const [header, value] of Object.entries(headers)) {
      if (!isSendable(header, value))
        refuse(`headers.${header}`, 'holds a character that HTTP does not allow')
    }
    return { type: entry.type === 'sse' ? 'sse' : 'http', url: url.href, headers }
  }

  if (entry.command !== undefined && entry.url !== undefined)
    refuse('url', 'is set as well as "command"; keep one')
  const isProgram = entry.type ? entry.type === 'stdio' : entry.url === undefined
  const { readOnly, needsApproval } = entry
  return { name, file, endpoint: isProgram ? program() : remote(), variables, readOnly, needsApproval }
}

async function readJson(file: string): Promise<unknown> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new WaggleError(
      `The MCP config ${file} cannot be read (${String(codeOf(error))}). Name a JSON file with "mcpServers".`,
    )
  })
  try {
    return JSON.parse(decode(bytes).text)
  } catch (error) {
    // Some of the parser's messages quote the file, which may hold a token.
    const where = / at position \d+.*/.exec(messageOf(error))?.[0] ?? ''
    throw invalid(file, `it is not JSON${where}; look for a comment, a stray comma or a missing quote`)
  }
}

/** The servers that are not disabled, by name. Starts nothing, and throws a `WaggleError` that names the field. */
export async function readMcpConfig(path: string, env: Env): Promise<McpServer[]> {
  const file = resolve(path)
  const parsed = fileSchema.safeParse(await readJson(file))
  if (!parsed.success) throw invalid(file, describeIssues(parsed.error))
  return Object.entries(parsed.data.mcpServers)
    .filter(([, entry]) => !entry.disabled)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, entry]) => serverOf(name, entry, file, env))
}
