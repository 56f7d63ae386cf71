/** Turns a config file into servers. Expanded variables may hold secrets, so the result is never stored. */
import { dirname, resolve } from 'node:path'
import type { ErrorCode } from '../../domain/errors.js'
import { isSendableHeader } from '../network.js'
import { proxySettings } from '../proxy.js'
import type { Env } from '../secrets.js'
import { invalid, readEntries, type FileEntry } from './file.js'
import { expandVariables, unfillable } from './placeholders.js'

export type Endpoint =
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { type: 'http' | 'sse'; url: string; headers: Record<string, string> }

export interface McpServer extends Pick<
  FileEntry,
  'name' | 'path' | 'readOnly' | 'needsApproval' | 'withheld' | 'withheldByFile' | 'allowLists'
> {
  /** The config file. */
  file: string
  endpoint: Endpoint
  /** The variables that were expanded. */
  variables: Record<string, string>
}

function serverOf(entry: FileEntry, file: string, env: Env): McpServer {
  const variables: Record<string, string> = {}
  const refuse = (field: string, problem: string, code?: ErrorCode): never => {
    throw invalid(file, `${entry.path}.${field}: ${problem}`, code)
  }
  const expand = (field: string, text: string = refuse(field, 'is missing; give a "command" or a "url"')) => {
    const placeholder = unfillable(text, /^(args|env)\./.test(field))
    if (placeholder !== undefined)
      refuse(
        field,
        `${placeholder} is for another client to fill in; put the value in a variable, and write \${NAME}`,
      )
    return expandVariables(text, (variable, fallback) => {
      const value = env[variable]
      if (value) return (variables[variable] = value)
      return (
        fallback ?? value ?? refuse(field, `${variable} is not set; set it, or disable this server`, 'setup')
      )
    })
  }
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
      if (!isSendableHeader(header, value))
        refuse(`headers.${header}`, 'holds a character that HTTP does not allow')
    }
    // A malformed proxy variable is refused before a run starts.
    proxySettings(env)
    return { type: entry.type === 'sse' ? 'sse' : 'http', url: url.href, headers }
  }

  if (entry.command !== undefined && entry.url !== undefined)
    refuse('url', 'is set as well as "command"; keep one')
  const isProgram = entry.type ? entry.type === 'stdio' : entry.url === undefined
  const { name, path, readOnly, needsApproval, withheld, withheldByFile, allowLists } = entry
  const endpoint = isProgram ? program() : remote()
  return {
    name,
    path,
    file,
    endpoint,
    variables,
    readOnly,
    needsApproval,
    withheld,
    withheldByFile,
    allowLists,
  }
}

/** The servers that are not disabled, by name. Starts nothing, and throws a `WaggleError` that names the field. */
export async function readMcpConfig(path: string, env: Env): Promise<McpServer[]> {
  const file = resolve(path)
  return (await readEntries(file))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((entry) => serverOf(entry, file, env))
}
