/** What the user has typed, kept across starts: one JSON string a line, which several terminals can append to. */
import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { redactor, waggleHome } from '../../client/index.js'

/** As many as the editor holds. The file is cut to this once it has twice as many. */
const MAX_ENTRIES = 100
const MAX_ENTRY_CHARS = 100_000
const PRIVATE = { mode: 0o600 }

const historyFile = (env: NodeJS.ProcessEnv): string => join(waggleHome(env), 'input-history.jsonl')

function entryIn(line: string): string[] {
  try {
    const entry: unknown = JSON.parse(line)
    return typeof entry === 'string' ? [entry] : []
  } catch {
    return []
  }
}

/** Oldest first. A missing or damaged file only means less history. */
export function readHistory(env: NodeJS.ProcessEnv): string[] {
  const file = historyFile(env)
  let entries: string[] = []
  try {
    entries = readFileSync(file, 'utf8').split('\n').flatMap(entryIn)
    if (entries.length > 2 * MAX_ENTRIES) {
      const kept = entries.slice(-MAX_ENTRIES).map((entry) => `\n${JSON.stringify(entry)}`)
      writeFileSync(`${file}.${process.pid}`, kept.join(''), PRIVATE)
      renameSync(`${file}.${process.pid}`, file)
    }
  } catch {
    // Keep what was read.
  }
  return entries.slice(-MAX_ENTRIES)
}

/** Synchronous, so that it can run as the process exits. */
export function addToHistory(env: NodeJS.ProcessEnv, text: string): void {
  if (text.length > MAX_ENTRY_CHARS) return
  const file = historyFile(env)
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    // The line break comes first, so that a line that a crash cut short does not spoil this one.
    appendFileSync(file, `\n${JSON.stringify(redactor(env)(text))}`, PRIVATE)
  } catch {
    // Sending the message reports a home that cannot be written.
  }
}
