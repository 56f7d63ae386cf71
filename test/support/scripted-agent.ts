// Sets up a scripted ACP agent, a test double, and reads what it was sent.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { randomUUID } from 'node:crypto'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const PROGRAM = fileURLToPath(new URL('./acp-agent.js', import.meta.url))
const folder = mkdtempSync(join(tmpdir(), 'waggle-acp-'))
afterAll(() => rmSync(folder, { recursive: true, force: true }))

/** A text is a message. `run` is a reported call, which asks for permission unless `asks` is false. */
type Move =
  | string
  | { run: string; asks?: boolean; kind?: string; defies?: true }
  | { chunks: number }
  | { together: string[] }
  | { unreported: string }
  | { update: object }
  | { hangs: true }
  | { exit: number }
  | { error: { code: number; message: string } }
  | { response: object }

interface Options {
  /** In place of `prompts`, for an agent whose first prompt holds the key. */
  byText?: Record<string, Move[][]>
  loads?: boolean
  version?: number
  /** It is not logged in without this environment variable. */
  needsVariable?: string
}

/** `prompts` has the moves for each prompt of one agent, across its restarts. After the last it says that it is done. */
export function scriptedAgent(prompts: Move[][], options: Options = {}) {
  const file = join(folder, `${randomUUID()}.json`)
  writeFileSync(file, JSON.stringify({ prompts, ...options }))
  return `acp:node ${PROGRAM} ${file}`
}

/** What the scripted agents of the run with this uid have logged. */
export function agentLog(uid: string, home = process.env.WAGGLE_HOME!) {
  const homes = join(home, 'executors', uid)
  const entries = (existsSync(homes) ? readdirSync(homes) : [])
    .map((name) => join(homes, name, 'scripted-agent.jsonl'))
    .filter((file) => existsSync(file))
    .flatMap((file) => readFileSync(file, 'utf8').trim().split('\n'))
    .map((line) => JSON.parse(line))
  const all = (field: string): string[] => entries.flatMap((entry) => entry[field] ?? [])
  return { entries, prompts: all('prompt'), opened: all('opened'), permissions: all('permission') }
}
