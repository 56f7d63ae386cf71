/** Runs the user's notify command when a run needs a person or ends. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { z } from 'zod'
import { messageOf } from '../domain/errors.js'
import type { Memo } from '../domain/run/memo.js'
import { notificationsBetween, type Notification } from '../domain/run/notifications.js'
import { oneLine } from '../domain/text.js'
import { redactor, withoutSecrets, type Env } from './secrets.js'
import { pageOf } from './services.js'
import { openStore } from './store/store.js'

const TIMEOUT_MS = 10_000
const MAX_FIELD_CHARS = 2000

export interface NotifySetup {
  command: string
  env: Env
  warn: (message: string) => void
  limitMs?: number
}

interface NotifiedRun {
  runId: string
  kind: string
  url?: string
  /** Temporal's run id, which tells apart two runs with the same `runId`. */
  execution: string
}

type Fields = Record<string, string | undefined>

const variablesOf = (fields: Fields): Env =>
  Object.fromEntries(
    Object.entries(fields).map(([name, value = '']) => [
      `WAGGLE_RUN_${name === 'runId' ? 'ID' : name.toUpperCase()}`,
      oneLine(value, MAX_FIELD_CHARS),
    ]),
  )

/** The command receives only the secrets that it refers to, such as a webhook token. */
function variablesUsedIn(command: string, env: Env): Env {
  const names = [...command.matchAll(/\$\{?(\w+)/g)].map(([, name = '']) => name)
  return Object.fromEntries(names.map((name) => [name, env[name]]))
}

async function runCommand(
  { command, env, limitMs = TIMEOUT_MS }: NotifySetup,
  variables: Env,
  input: string,
) {
  // Its own process group, so that a timeout also kills its children.
  const child = spawn(command, {
    shell: true,
    detached: true,
    env: { ...withoutSecrets(env), ...variablesUsedIn(command, env), ...variables },
    stdio: ['pipe', 'ignore', 'pipe'],
  })
  let stderr = ''
  child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(0, MAX_FIELD_CHARS)))
  child.stdin.on('error', () => undefined).end(`${input}\n`)
  const timeout = AbortSignal.timeout(limitMs)
  try {
    const [code, signal] = (await once(child, 'exit', { signal: timeout })) as [number | null, string | null]
    if (code !== 0) throw new Error(`${signal ?? `exit code ${String(code)}`}${stderr && `: ${stderr}`}`)
  } catch (error) {
    if (!timeout.aborted || child.pid === undefined) throw error
    process.kill(-child.pid, 'SIGKILL')
    throw new Error(`stopped after ${limitMs / 1000} s`, { cause: error })
  } finally {
    child.stderr.destroy()
  }
}

export class Notifier {
  private readonly running = new Set<Promise<unknown>>()

  constructor(private readonly setup: NotifySetup) {}

  /** Returns at once, and never throws. */
  notify(run: NotifiedRun, before: Partial<Memo>, after: Partial<Memo>): void {
    const { env, warn } = this.setup
    for (const notification of notificationsBetween(before, after)) {
      const delivery = this.deliver(run, notification, after)
        .catch((error: unknown) => {
          const cause = oneLine(redactor(env)(messageOf(error)), 300)
          warn(`The notify command failed for ${run.runId} (${cause}). The run is not affected.`)
        })
        .finally(() => this.running.delete(delivery))
      this.running.add(delivery)
    }
  }

  /** Resolves when every running command has ended or timed out. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.running)
  }

  private async deliver(
    { execution, ...run }: NotifiedRun,
    { event, id, message }: Notification,
    memo: Partial<Memo>,
  ) {
    const { uid, status, task, workspace, next, verdicts, questions, planHash, interrupted, wakeAt } = memo
    // Deduplicates across retried workflow tasks. The same review or parking counts again only after a person responds.
    const identity = [
      'notified',
      execution,
      event,
      id,
      (event === 'review' || event === 'parked') && verdicts,
    ]
    const marker = uid && openStore(this.setup.env).step(uid, identity, z.literal(true))
    // If the marker cannot be stored, as on a full disk, notify anyway.
    if (marker && !(await marker.create(true).catch(() => true))) return
    const page = (await pageOf(this.setup.env, run.runId, workspace)) ?? memo.page
    const fields = {
      ...run,
      page,
      event,
      status,
      message,
      task,
      workspace,
      next,
      reason: interrupted?.reason,
    }
    await runCommand(
      this.setup,
      variablesOf(fields),
      JSON.stringify({ ...fields, questions, planHash, wakeAt }),
    )
  }
}
