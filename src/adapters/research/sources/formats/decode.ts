import { isUtf8 } from 'node:buffer'
import { stripVTControlCharacters } from 'node:util'
import { plainText } from '../../../../domain/text.js'
import { Unusable } from '../document.js'

const SAMPLE = 32_768

/** The text of a file in whatever encoding it was saved, with LF line ends. `declared` is its own claim. */
export async function decode(bytes: Buffer, declared?: string): Promise<string> {
  const encoding = unicodeForm(bytes) ?? known(declared) ?? (await guess(bytes))
  const decoder = new TextDecoder(encoding)
  // Unless it streams, Node 20 reads windows-1252 as Latin-1, and loses the euro sign and curly quotes.
  const text = decoder.decode(bytes, { stream: encoding !== 'utf-8' }) + decoder.decode()
  const plain = plainText(text.includes('\x1B[') ? stripVTControlCharacters(text) : text)
  const sample = plain.slice(0, SAMPLE)
  const controls = sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0
  if (controls > 1 + sample.length / 25) throw new Unusable('skipped', 'It is a binary file, not text.')
  return plain.replace(/[^\P{Cc}\s]|[\u00AD\uFEFF]/gu, '')
}

function unicodeForm(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 3)
  if (start.startsWith('fffe')) return 'utf-16le'
  if (start.startsWith('feff')) return 'utf-16be'
  if (start === 'efbbbf') return 'utf-8'
  // With no BOM, UTF-16 shows in the zero half of its spaces, digits and Latin letters.
  const sample = bytes.subarray(0, 1024)
  const zerosAt = (parity: number) => sample.filter((byte, at) => byte === 0 && at % 2 === parity).length
  const [even, odd] = [zerosAt(0), zerosAt(1)]
  if (odd > sample.length / 16 + even * 10) return 'utf-16le'
  if (even > sample.length / 16 + odd * 10) return 'utf-16be'
  return isUtf8(bytes) ? 'utf-8' : undefined
}

function known(label: string | undefined): string | undefined {
  try {
    const { encoding } = new TextDecoder(label)
    // The bytes have shown that they are not Unicode, whatever they claim.
    return encoding.startsWith('utf-') ? undefined : encoding
  } catch {
    return undefined
  }
}

async function guess(bytes: Buffer): Promise<string> {
  const sample = bytes.subarray(0, SAMPLE * 8)
  const foreign = sample.toString('utf8').match(/[^\0-\x7F]/g) ?? []
  // UTF-8 with a few damaged bytes is still UTF-8.
  if (foreign.filter((character) => character === '\uFFFD').length < foreign.length / 4) return 'utf-8'
  const { analyse } = await import('chardet')
  // Statistics are unsure of short texts. Other scripts come in runs of high bytes, and accents one by one.
  const hasRuns = /[\x80-\xFF]{4}/.test(sample.toString('latin1'))
  const likely = analyse(sample).find(({ name, confidence }) => known(name) && (hasRuns || confidence >= 30))
  return known(likely?.name) ?? 'windows-1252'
}
