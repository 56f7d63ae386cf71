/** Bytes as text, in such a way that the same text gives the same bytes back. */
import { isUtf8 } from 'node:buffer'
import { WaggleError } from '../../domain/errors.js'

export interface Decoded {
  /** With no BOM. */
  text: string
  /** With the file's BOM, in the file's encoding. */
  encode: (text: string) => Buffer
}

const BOM = '\uFEFF'
/** A byte that is no UTF-8 stands as half of a surrogate pair, which real text never holds. */
const STRAY = 0xdc00
const STRAYS = /([\udc80-\udcff]+)/u

function utf16(bytes: Buffer, isBigEndian: boolean): Decoded {
  const ordered = (units: Buffer) => (isBigEndian ? Buffer.from(units).swap16() : units)
  return { text: ordered(bytes).toString('utf16le'), encode: (text) => ordered(Buffer.from(text, 'utf16le')) }
}

function utf8WithStrays(bytes: Buffer): Decoded {
  const decodeRun = (run: string) => {
    const raw = Buffer.from(run, 'latin1')
    return isUtf8(raw)
      ? raw.toString()
      : Array.from(raw, (byte) => String.fromCharCode(STRAY + byte)).join('')
  }
  const encodeRun = (run: string) =>
    STRAYS.test(run) ? Buffer.from(Array.from(run, (stray) => stray.charCodeAt(0) - STRAY)) : Buffer.from(run)
  return {
    text: bytes.toString('latin1').replace(/^\xef\xbb\xbf|[\x80-\xff]+/g, decodeRun),
    encode: (text) => Buffer.concat(text.split(STRAYS).map(encodeRun)),
  }
}

function windows1252(bytes: Buffer): Decoded {
  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte)
  // Unless it streams, Node 20 decodes this as Latin-1.
  const page = new TextDecoder('windows-1252').decode(everyByte, { stream: true })
  const toByte = (mark: string) => {
    if (page.includes(mark)) return String.fromCharCode(page.indexOf(mark))
    throw new WaggleError(
      `The file is not UTF-8, and cannot hold ${mark}. Escape it, or convert the file first.`,
    )
  }
  return {
    text: bytes.toString('latin1').replace(/[\x80-\x9f]/g, (byte) => page.charAt(byte.charCodeAt(0))),
    encode: (text) => Buffer.from(text.replace(/\P{ASCII}/gu, toByte), 'latin1'),
  }
}

function inItsEncoding(bytes: Buffer): Decoded {
  const mark = bytes.length % 2 === 0 ? bytes.toString('hex', 0, 2) : ''
  if (mark === 'fffe' || mark === 'feff') return utf16(bytes, mark === 'feff')
  const text = bytes.toString()
  if (isUtf8(bytes)) return { text, encode: (edited) => Buffer.from(edited) }
  return /[^\p{ASCII}\uFFFD]/u.test(text) ? utf8WithStrays(bytes) : windows1252(bytes)
}

/** Undefined for a binary file. */
export function decode(bytes: Buffer): Decoded | undefined {
  const { text, encode } = inItsEncoding(bytes)
  if (text.includes('\0')) return undefined
  return text.startsWith(BOM)
    ? { text: text.slice(1), encode: (edited) => encode(BOM + edited) }
    : { text, encode }
}
