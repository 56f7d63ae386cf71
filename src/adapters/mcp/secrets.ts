import type { Tool } from '@modelcontextprotocol/sdk/types.js'
import { redactor } from '../secrets.js'
import type { McpServer } from './config.js'

/** Servers echo their input. A token may be written in the config, or come from a variable of any name. */
export function hideSecrets({ endpoint, variables }: McpServer, text: string): string {
  const written =
    endpoint.type === 'stdio'
      ? Object.entries(endpoint.env)
      : Object.entries(endpoint.headers).map(([header, value]): [string, string] => [
          header.replaceAll('-', '_').replace(/^(authorization|cookie)$/i, 'AUTH'),
          value.replace(/^(Bearer|Basic|Token) /i, ''),
        ])
  // Paths are not hidden, since the model must pass them back.
  const expanded = Object.entries(variables).filter(
    ([, value]) => value.length >= 8 && !/^\/[\w .-]+(\/|$)/.test(value),
  )
  const rest = expanded.reduce((shown, [name, value]) => shown.replaceAll(value, `[${name} hidden]`), text)
  return redactor(Object.fromEntries(written))(rest)
}

/** Names are not changed, since the model must pass them back. */
export const hideSecretsInTool = (server: McpServer, tool: Tool): Tool =>
  JSON.parse(JSON.stringify(tool), (field, value: unknown) =>
    typeof value === 'string' && ['title', 'description', 'default'].includes(field)
      ? hideSecrets(server, value)
      : value,
  ) as Tool
