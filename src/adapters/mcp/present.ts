/** Converts an MCP server's tools and results to what a model sees. */
import type { CallToolResult, ContentBlock, Tool } from '@modelcontextprotocol/sdk/types.js'
import type { ToolDefinition } from '../../domain/agent/messages.js'
import { count } from '../../domain/text.js'
import { hashOf } from '../hash.js'

// The strictest provider takes 64 letters, digits, _ and -.
const MAX_NAME_CHARS = 64

/** A name that was changed, or is ambiguous, gets a hash suffix. So a tool's name never depends on the other tools. */
export function toolName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`
  const safe = name.replace(/[^\w-]/g, '_')
  if (safe === name && name.length <= MAX_NAME_CHARS && !/__|_$/.test(server)) return name
  const hash = hashOf(JSON.stringify([server, tool]), 8)
  return `${safe.slice(0, MAX_NAME_CHARS - hash.length - 1)}_${hash}`
}

export function definitionOf(
  server: string,
  { name, title, description, inputSchema }: Tool,
): ToolDefinition {
  const { $schema, ...schema } = inputSchema
  return {
    name: toolName(server, name),
    description: description || title || name,
    parameters: { properties: {}, ...schema },
  }
}

const notShown = (what: string, mimeType: string | undefined, base64: string): string =>
  `[${what}, ${mimeType ?? 'of unknown type'}, ${count(Buffer.byteLength(base64, 'base64'), 'byte')}: not shown]`

function blockText(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text
    case 'image':
    case 'audio':
      return notShown(block.type, block.mimeType, block.data)
    case 'resource_link':
      return `[link to ${block.uri}: ${block.description ?? block.name}]`
    case 'resource': {
      const { resource } = block
      return 'text' in resource
        ? `[resource ${resource.uri}]\n${resource.text}`
        : notShown(`resource ${resource.uri}`, resource.mimeType, resource.blob)
    }
  }
}

export function resultText({ content, structuredContent }: CallToolResult): string {
  // By the protocol, text that comes with structured content repeats it.
  const isOnlyStructured = structuredContent && content.every(({ type }) => type !== 'text')
  return [...content.map(blockText), ...(isOnlyStructured ? [JSON.stringify(structuredContent)] : [])].join(
    '\n',
  )
}
