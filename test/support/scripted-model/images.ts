// Finds a request's images in the form of its own API, and checks them as the strictest provider does.
import { crc32, deflateSync } from 'node:zlib'
import type { Wire } from './wire.js'

export interface SeenImage {
  mediaType: string
  data: string
  /** Inside a tool's result, and not in a user's message. */
  inResult: boolean
}

const SIGNATURES = {
  'image/png': 'iVBOR',
  'image/jpeg': '/9j/',
  'image/gif': 'R0lGOD',
  'image/webp': 'UklGR',
}

export function fromDataUrl(url: string) {
  const [, mediaType = '', data = ''] = /^data:([^;]+);base64,(.*)$/.exec(url) ?? []
  return { mediaType, data }
}

const isResult = (node) =>
  node.role === 'tool' ||
  ['tool_result', 'function_call_output'].includes(node.type) ||
  'toolResult' in node ||
  'functionResponse' in node

export function imagesIn(node, wire: Wire, inResult = false): SeenImage[] {
  if (typeof node !== 'object' || node === null) return []
  const image = wire.image(node as never)
  if (image) return [{ ...image, inResult }]
  return Object.values(node).flatMap((child) => imagesIn(child, wire, inResult || isResult(node)))
}

export function* imageFaults(images: SeenImage[], texts: string[], wire: Wire, model: string) {
  if (images.length > 20) yield 'A request may have up to 20 images'
  if (images.reduce((sum, { data }) => sum + data.length, 0) > 20e6) yield 'The request is over 20 MB'
  if (texts.some((text) => text.includes('iVBORw0KGgo'))) yield 'An image was sent as text'
  for (const { mediaType, data, inResult } of images) {
    if (!data.startsWith(SIGNATURES[mediaType])) yield `The image does not match the media type ${mediaType}`
    if (data.length > 5 * 2 ** 20) yield 'image exceeds 5 MB maximum'
    if (inResult && !wire.imagesInResults.test(model))
      yield "Images are only allowed in messages with role 'user'"
  }
}

/** A valid PNG of one grey. */
export function png(grey: number, width = 8, height = 8): Buffer {
  function chunk(name: string, data = Buffer.alloc(0)) {
    const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(name), data, Buffer.alloc(4)])
    framed.writeUInt32BE(data.length)
    framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4)
    return framed
  }
  const header = Buffer.of(0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0)
  header.writeUInt32BE(width)
  header.writeUInt32BE(height, 4)
  const row = Buffer.alloc(width + 1, grey).fill(0, 0, 1)
  const pixels = deflateSync(Buffer.concat(Array(height).fill(row)))
  const signature = Buffer.from('89504e470d0a1a0a', 'hex')
  return Buffer.concat([signature, chunk('IHDR', header), chunk('IDAT', pixels), chunk('IEND')])
}
