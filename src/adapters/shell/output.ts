import { StringDecoder } from 'node:string_decoder'
import { OUTPUT_LIMIT_BYTES } from './request.js'

const HALF = OUTPUT_LIMIT_BYTES / 2

/** Collects a command's output. Past the limit it keeps the start and the end, and streams only the start. */
export class Output {
  // The decoder holds back a character that is split between chunks, or cut by the limit.
  private readonly decoder = new StringDecoder('utf8')
  private start = ''
  private startBytes = 0
  private readonly end: Uint8Array[] = []
  private endBytes = 0
  private dropped = 0

  constructor(private readonly onText?: (text: string) => void) {}

  add(bytes: Uint8Array): void {
    const taken = bytes.subarray(0, HALF - this.startBytes)
    const text = this.decoder.write(taken)
    this.start += text
    this.startBytes += taken.length
    if (text) this.onText?.(text)
    if (taken.length === bytes.length) return

    this.end.push(bytes.subarray(taken.length))
    this.endBytes += bytes.length - taken.length
    while (this.endBytes - (this.end[0]?.length ?? 0) >= HALF) {
      const { length = 0 } = this.end.shift() ?? {}
      this.endBytes -= length
      this.dropped += length
    }
  }

  text(): string {
    const end = Buffer.concat(this.end)
    if (this.dropped === 0 && end.length <= HALF) return this.start + this.decoder.end(end)
    const kept = end.subarray(-HALF)
    const gap = `\n[${this.dropped + end.length - kept.length} bytes of output left out]\n`
    return this.start + gap + kept.toString().replace(/^\uFFFD+/, '')
  }
}
