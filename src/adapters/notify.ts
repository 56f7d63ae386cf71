/** Calls the user's own command with news of a run. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { z } from 'zod'
import { messageOf } from '../domain/errors.js'
import type { Memo } from '../domain/run/memo.js'
import { notificationsBetween, type Notification } from '../domain/run/notifications.js'
import { oneLine } from '../domain/text.js'
import { redactor, withoutSecrets, type Env } from './secrets.js'
import { openStore } from './store/store.js'

const LIMIT_MS = 10_000
const MAX_FACT_CHARS = 2000

export interface NotifySetup {
  command: string
  env: Env
  warn: (message: string) => void
  limitMs?: number
}

interface Subject {
  runId: string
  kind: string
  url?: string
  /** Differs between two runs that have one id. */
  execution: string
}

type Facts = Record<string, string | undefined>

const variablesOf = (facts: Facts): Env =>
  Object.fromEntries(
    Object.entries(facts).map(([name, value = '']) => [
      `WAGGLE_RUN_${name === 'runId' ? 'ID' : name.toUpperCase()}`,
      oneLine(value, MAX_FACT_CHARS),
    ]),
  )

/** A command gets the secrets that it names, such as a webhook's token, and no other. */
function namedIn(command: string, env: Env): Env {
  const names = [...command.matchAll(/\$\{?(\w+)/g)].map(([, name = '']) => name)
  return Object.fromEntries(names.map((name) => [name, env[name]]))
}

async function call({ command, env, limitMs = LIMIT_MS }: NotifySetup, variables: Env, input: string) {
  // In a group of its own, so that the limit ends all that it started.
  const child = spawn(command, {
    shell: true,
    detached: true,
    env: { ...withoutSecrets(env), ...namedIn(command, env), ...variables },
    stdio: ['pipe', 'ignore', 'pipe'],
  })
  let said = ''
  child.stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(0, MAX_FACT_CHARS)))
  child.stdin.on('error', () => undefined).end(`${input}\n`)
  const limit = AbortSignal.timeout(limitMs)
  try {
    const [code, signal] = (await once(child, 'exit', { signal: limit })) as [number | null, string | null]
    if (code !== 0) throw new Error(`${signal ?? `exit code ${String(code)}`}${said && `: ${said}`}`)
  } catch (error) {
    if (!limit.aborted || child.pid === undefined) throw error
    process.kill(-child.pid, 'SIGKILL')
    throw new Error(`stopped after ${limitMs / 1000} s`, { cause: error })
  } finally {
    child.stderr.destroy()
  }
}

export class Notifier {
  private readonly calls = new Set<Promise<unknown>>()

  constructor(private readonly setup: NotifySetup) {}

  /** Returns at once, and never throws. */
  tell(subject: Subject, before: Partial<Memo>, after: Partial<Memo>): void {
    const { env, warn } = this.setup
    for (const news of notificationsBetween(before, after)) {
      const calling = this.deliver(subject, news, after)
        .catch((error: unknown) => {
          const cause = oneLine(redactor(env)(messageOf(error)), 300)
          warn(`The notify command failed for ${subject.runId} (${cause}). The run is not affected.`)
        })
        .finally(() => this.calls.delete(calling))
      this.calls.add(calling)
    }
  }

  /** Resolves once the calls under way have ended, or reached their limit. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.calls)
  }

  private async deliver(
    { execution, ...run }: Subject,
    { event, id, message }: Notification,
    memo: Partial<Memo>,
  ) {
    const { uid, status, task, workspace, next, verdicts, questions, planHash, interrupted } = memo
    // A workflow task that fails is done again. A plan or a cause comes up anew only after a person's word.
    const matter = ['notified', execution, event, id, (event === 'review' || event === 'parked') && verdicts]
    const told = uid && openStore(this.setup.env).step(uid, matter, z.literal(true))
    // A run that parked on a full disk is still news.
    if (told && !(await told.create(true).catch(() => true))) return
    const facts = { ...run, event, status, message, task, workspace, next, reason: interrupted?.reason }
    await call(this.setup, variablesOf(facts), JSON.stringify({ ...facts, questions, planHash }))
  }
}
