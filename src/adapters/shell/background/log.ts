import { closeSync, ftruncateSync, mkdirSync, openSync, readSync, writeSync } from 'node:fs'
import { dirname } from 'node:path'
import { StringDecoder } from 'node:string_decoder'
import { stripVTControlCharacters } from 'node:util'
import { streamRedactor, type Env } from '../../secrets.js'

const MAX_LOG_BYTES = 4 * 2 ** 20
const TAIL_CHARS = 4000
const DROPPED = '[earlier output dropped]\n'

/** A process's output, redacted, in a file that loses its older half whenever it is full. */
export class ProcessLog {
  private readonly decoder = new StringDecoder('utf8')
  private readonly redactor
  private readonly file: number
  private size = 0
  private end = ''

  constructor(
    readonly path: string,
    env: Env,
  ) {
    this.redactor = streamRedactor(env)
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    this.file = openSync(path, 'w+', 0o600)
  }

  /** The latest output, with no colours. */
  tail(chars = TAIL_CHARS): string {
    const text = stripVTControlCharacters(this.end).trimEnd()
    return (text.length > chars ? `…${text.slice(-chars)}` : text).toWellFormed()
  }

  add(bytes: Uint8Array): void {
    this.write(this.redactor.push(this.decoder.write(bytes)))
  }

  close(): void {
    this.write(this.redactor.push(this.decoder.end()) + this.redactor.end())
    closeSync(this.file)
  }

  private write(text: string): void {
    this.end = (this.end + text).slice(-2 * TAIL_CHARS)
    const bytes = Buffer.from(text)
    try {
      if (this.size + bytes.length > MAX_LOG_BYTES) this.dropOlderHalf()
      this.size += writeSync(this.file, bytes, 0, bytes.length, this.size)
    } catch {
      // A full disk loses output. It must not end the worker, and the next command parks the run.
    }
  }

  private dropOlderHalf(): void {
    const half = Buffer.alloc(MAX_LOG_BYTES / 2)
    const length = readSync(this.file, half, 0, half.length, Math.max(0, this.size - half.length))
    const kept = Buffer.concat([Buffer.from(DROPPED), half.subarray(half.indexOf('\n') + 1, length)])
    this.size = writeSync(this.file, kept, 0, kept.length, 0)
    ftruncateSync(this.file, this.size)
  }
}
