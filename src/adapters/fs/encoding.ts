/** The one place where a user's bytes become text. To change a file, see editable-text.ts. */
import { isUtf8 } from 'node:buffer'
import { stat, readFile } from 'node:fs/promises'
import { detect } from 'chardet'
import iconv from 'iconv-lite'
import { WaggleError } from '../../domain/errors.js'
import { unlessMissing } from './atomic.js'

export interface Decoded {
  /** With no BOM. Invalid bytes are U+FFFD. */
  text: string
  encoding: string
  /** Nothing in or about the file names its encoding, so the text may be wrong. */
  guessed: boolean
}

/** chardet takes 0.4 s for a megabyte. */
const SAMPLE_BYTES = 256 * 1024
const MIN_SAMPLE_LETTERS = 6

export const bomOf = (bytes: Buffer, encoding: string): Buffer => {
  const bom = iconv.encode('', encoding, { addBOM: true })
  return bom.subarray(0, bom.equals(bytes.subarray(0, bom.length)) ? undefined : 0)
}

/** The web's name for an encoding, under which Latin-1 means Windows-1252. Undefined if it cannot be read. */
function standardName(label: string | null | undefined): string | undefined {
  try {
    const { encoding } = new TextDecoder(label ?? '')
    return iconv.encodingExists(encoding) ? encoding : undefined
  } catch {
    return undefined
  }
}

/** chardet's guess, outside the two cases that it gets wrong. */
function guess(sample: Buffer): string | undefined {
  const nonAscii = sample.toString().replace(/\p{ASCII}+/gu, '')
  // It takes UTF-8 with one stray byte for Windows-1252, which garbles every other accent.
  if (nonAscii !== '' && nonAscii.replaceAll('\uFFFD', '').length >= nonAscii.length / 2) return 'utf-8'
  // A few letters give it nothing to count: "Grüße" comes out as Shift JIS.
  return nonAscii.length < MIN_SAMPLE_LETTERS ? undefined : standardName(detect(sample))
}

function encodingOf(bytes: Buffer, declared?: string): Omit<Decoded, 'text'> {
  const byBom = ['utf-8', 'utf-16le', 'utf-16be'].find((encoding) => bomOf(bytes, encoding).length > 0)
  if (byBom) return { encoding: byBom, guessed: false }
  // A declared charset must fit the bytes: servers and editors leave wrong ones behind.
  const named = standardName(declared)
  if (named?.startsWith('utf-16') && bytes.includes(0)) return { encoding: named, guessed: false }
  if (isUtf8(bytes)) return { encoding: 'utf-8', guessed: false }
  if (named && !named.startsWith('utf-')) return { encoding: named, guessed: false }
  return { encoding: guess(bytes.subarray(0, SAMPLE_BYTES)) ?? 'windows-1252', guessed: true }
}

/** `declared` is the charset that a header or a tag gives. */
export function decode(bytes: Buffer, declared?: string): Decoded {
  const found = encodingOf(bytes, declared)
  return { ...found, text: iconv.decode(bytes, found.encoding) }
}

/** For a file that a person may have saved. One that is too large is refused unread. */
export async function requireTextFile(path: string, maxMegabytes = Infinity): Promise<string> {
  if ((await stat(path)).size > maxMegabytes * 2 ** 20)
    throw new WaggleError(`${path} is over the limit of ${maxMegabytes} MB. Shorten it.`)
  return decode(await readFile(path)).text
}

/** Undefined where there is no file. */
export const readTextFile = (path: string, maxMegabytes?: number): Promise<string | undefined> =>
  unlessMissing(requireTextFile(path, maxMegabytes))
