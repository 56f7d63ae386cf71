/** Finds the servers in a config file, in the layouts that MCP clients use. */
import { parse, stripComments, type ParseError } from 'jsonc-parser'
import { z } from 'zod'
import { codeOf, describeIssues, tryParse, WaggleError, type ErrorCode } from '../../domain/errors.js'
import { requireTextFile } from '../fs/encoding.js'
import { isObject, nestsTooDeep, TOO_DEEP } from '../../domain/json.js'
import { entrySchema, isEntry, type ServerEntry } from './entry.js'

export const invalid = (file: string, problem: string, code?: ErrorCode): WaggleError =>
  new WaggleError(`Invalid MCP config ${file}: ${problem}`, { code })

const names = z.array(z.string(), 'must be a list of names').default([])
/** Another client's setting, which may be anything. */
const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => (isObject(value) ? value : {}), z.object(shape))

/** What a client's settings withhold, beside its servers. */
const settingsSchema = z.object({
  disabledMcpServers: names,
  disabledMcpjsonServers: names,
  mcp: section({ allowed: names.unwrap().optional(), excluded: names }),
  disabledTools: names,
  excludeTools: names,
  tools: section({ exclude: names }),
  permissions: section({ deny: names }),
})

/** A client may keep its history in the same file. */
const MAX_FILE_MB = 100

async function readJson(file: string): Promise<unknown> {
  const text = await requireTextFile(file, MAX_FILE_MB).catch((error: unknown) => {
    if (error instanceof WaggleError) throw error
    throw new WaggleError(
      `The MCP config ${file} cannot be read (${String(codeOf(error))}). Name a JSON file with "mcpServers".`,
    )
  })
  if (nestsTooDeep(stripComments(text))) throw invalid(file, `${TOO_DEEP}; flatten them`)
  const errors: ParseError[] = []
  const json: unknown = parse(text, errors, { allowTrailingComma: true })
  if (!errors[0]) return json
  // The line is not quoted, since it may hold a token.
  const line = text.slice(0, errors[0].offset).split('\n').length
  throw invalid(file, `it is not JSON at line ${line}; look for a missing comma, quote or bracket`)
}

/** `prefix` is the path of the servers in the file, for messages. */
function findServers(json: Record<string, unknown>) {
  const sections = {
    'mcpServers.': json.mcpServers,
    'servers.': json.servers,
    'mcp.servers.': isObject(json.mcp) ? json.mcp.servers : undefined,
  }
  const found = Object.entries(sections).find(([, value]) => value !== undefined && !isEntry(value))
  if (found) return { prefix: found[0], servers: found[1] }
  if (!Object.values(json).some(isEntry)) return undefined
  // Fields such as "$schema" and "inputs" may stand beside the servers.
  return { prefix: '', servers: Object.fromEntries(Object.entries(json).filter(([, v]) => isObject(v))) }
}

export interface FileEntry extends ServerEntry {
  name: string
  /** Where it stands in the file, such as `mcpServers.notes`. */
  path: string
  /** The tools that the file withholds from every server. Most are another server's, or another client's own. */
  withheldByFile: string[]
}

/** The entries that are not disabled. */
export async function readEntries(file: string): Promise<FileEntry[]> {
  const json = await readJson(file)
  const found = isObject(json) ? findServers(json) : undefined
  if (!isObject(json) || !found)
    throw invalid(file, 'it names no server; put each, with its "command" or "url", under "mcpServers"')
  const { prefix, servers } = found
  const check = <Value>(schema: z.ZodType<Value>, value: unknown, path: string[]): Value => {
    const parsed = tryParse(schema, value)
    if (!parsed) throw invalid(file, 'a list in it is far too long; shorten it')
    const { error, data } = parsed
    if (!error) return data
    const issues = error.issues.map((issue) => ({ ...issue, path: [...path, ...issue.path] }))
    throw invalid(file, describeIssues(new z.ZodError(issues)))
  }
  const entries = check(
    z.record(z.string().min(1), entrySchema, 'must be an object with an entry for each server'),
    servers,
    prefix.split('.').filter(Boolean),
  )
  const others = Object.entries(json).filter(([, value]) => !isEntry(value))
  const settings = check(settingsSchema, Object.fromEntries(others), [])
  const { mcp, tools, permissions } = settings
  const disabled = [...settings.disabledMcpServers, ...settings.disabledMcpjsonServers, ...mcp.excluded]
  const withheldByFile = [
    ...settings.disabledTools,
    ...settings.excludeTools,
    ...tools.exclude,
    ...permissions.deny,
  ]
  return Object.entries(entries)
    .filter(
      ([name, entry]) => !entry.disabled && !disabled.includes(name) && (mcp.allowed?.includes(name) ?? true),
    )
    .map(([name, entry]) => ({ ...entry, name, path: prefix + name, withheldByFile }))
}
