/** Converts an MCP server's tools and results to what a model sees. */
import type { CallToolResult, ContentBlock, Tool } from '@modelcontextprotocol/sdk/types.js'
import { describeImage } from '../../domain/agent/images.js'
import type { ToolDefinition } from '../../domain/agent/messages.js'
import { count } from '../../domain/text.js'
import { asImage, type LoadedImage } from '../fs/image-file.js'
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

/** Undefined for an image that no provider would take. */
function imageOf(block: ContentBlock, name: string): LoadedImage | undefined {
  try {
    return block.type === 'image' ? asImage(Buffer.from(block.data, 'base64'), name) : undefined
  } catch {
    return undefined
  }
}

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

/** An error's result is only text, since not every API can mark one that holds an image. */
export function presentResult({ content, structuredContent, isError }: CallToolResult, tool: string) {
  const images = content.map((block) => (isError ? undefined : imageOf(block, `${tool}'s image`)))
  const texts = content.map((block, index) => {
    const loaded = images[index]
    return loaded ? `[${describeImage(loaded.image)}]` : blockText(block)
  })
  // By the protocol, text that comes with structured content repeats it.
  const isOnlyStructured = structuredContent && content.every(({ type }) => type !== 'text')
  const text = [...texts, ...(isOnlyStructured ? [JSON.stringify(structuredContent)] : [])].join('\n')
  return { text, loaded: images.filter((image) => image !== undefined) }
}
