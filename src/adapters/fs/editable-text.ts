/** Changes a file's text so that every untouched byte stays, even an invalid one or under a wrong guess. */
import iconv from 'iconv-lite'
import { bomOf, decode } from './encoding.js'

/** As in Python's "surrogateescape": an invalid byte is held as a lone surrogate, which real text never has. */
const ESCAPE_BASE = 0xdc00
const ESCAPED_BYTES = /([\udc00-\udcff]+)/u
const MAX_CHARACTER_BYTES = 4

const linesOf = (text: string): string[] => text.split(/(?<=\n)/)

export class EditableText {
  /** As every reader sees it. */
  readonly text: string
  readonly encoding: string
  private readonly bom: Buffer

  constructor(private readonly bytes: Buffer) {
    ;({ text: this.text, encoding: this.encoding } = decode(bytes))
    this.bom = bomOf(bytes, this.encoding)
  }

  /** The text with its invalid bytes escaped, so that `encode` gives back the very same bytes. */
  escaped(): string {
    if (this.encode(this.text).equals(this.bytes)) return this.text
    // In UTF-16, only half a character at the end can be invalid.
    if (this.isUtf16) return this.text
    return linesOf(this.bytes.toString('latin1', this.bom.length))
      .map((line) => this.escapeLine(Buffer.from(line, 'latin1')))
      .join('')
  }

  canHold(character: string): boolean {
    if (ESCAPED_BYTES.test(character)) return true
    return this.decodePart(iconv.encode(character, this.encoding)) === character
  }

  /** With the file's BOM and in its encoding. Check new characters with `canHold` first. */
  encode(text: string): Buffer {
    if (this.isUtf16) {
      const oddByte = this.bytes.subarray(this.bytes.length - (this.bytes.length % 2))
      return Buffer.concat([this.bom, iconv.encode(text, this.encoding), oddByte])
    }
    return Buffer.concat([this.bom, this.encodePart(text)])
  }

  /** For a changed copy of `text`, not of `escaped()`: puts the invalid bytes back in place of their U+FFFD. */
  restoreEscapes(changed: string): string {
    const escaped = this.escaped()
    if (escaped === this.text) return changed
    const unused = new Map<string, string[]>()
    for (const line of linesOf(escaped)) {
      const shown = this.decodePart(this.encodePart(line))
      if (shown !== line) unused.set(shown, [...(unused.get(shown) ?? []), line])
    }
    const lines = linesOf(changed).map((line) => ({ line, original: unused.get(line)?.shift() }))
    // A changed line takes them from the lines that are gone, in order.
    const rest = [...unused.values()].flat().flatMap((line) => line.match(/[\udc00-\udcff\uFFFD]+/gu) ?? [])
    return lines
      .map(({ line, original }) => original ?? line.replace(/\uFFFD+/g, (run) => rest.shift() ?? run))
      .join('')
  }

  private get isUtf16(): boolean {
    return this.encoding.startsWith('utf-16')
  }

  private decodePart(bytes: Buffer): string {
    return iconv.decode(bytes, this.encoding, { stripBOM: false })
  }

  private encodePart(text: string): Buffer {
    const parts = text
      .split(ESCAPED_BYTES)
      .map((part, index) =>
        index % 2 === 0
          ? iconv.encode(part, this.encoding)
          : Buffer.from(Array.from(part, (escape) => escape.charCodeAt(0) - ESCAPE_BASE)),
      )
    return Buffer.concat(parts)
  }

  private decodeExactly(bytes: Buffer): string | undefined {
    const text = this.decodePart(bytes)
    return iconv.encode(text, this.encoding).equals(bytes) ? text : undefined
  }

  private escapeLine(line: Buffer): string {
    const whole = this.decodeExactly(line)
    if (whole !== undefined) return whole
    let text = ''
    for (let at = 0; at < line.length;) {
      let [character, size]: [string | undefined, number] = [undefined, 0]
      while (character === undefined && size < MAX_CHARACTER_BYTES)
        character = this.decodeExactly(line.subarray(at, at + ++size))
      text += character ?? String.fromCharCode(ESCAPE_BASE + line.readUInt8(at))
      at += character === undefined ? 1 : size
    }
    return text
  }
}
