// Sees a run to its end through `waggle serve`, which is what is killed. Nobody resumes: its restart must do that.
import { setTimeout as sleep } from 'node:timers/promises'
import { briefly, hasEnded, MAX_PROCESSES, newPerson, REVISION, type Result } from './person.js'
import { ANSWER, type Run } from './scenario.js'
import type { Trial } from './trial.js'

const POLL_MS = 500

/** Gives the run's result, or nothing after a kill that is to be followed by a cancel. */
export async function throughServe(trial: Trial, run: Run): Promise<Result | undefined> {
  const { account, runId: id, root: workspace } = trial
  const person = newPerson(trial, run)
  let hasStarted = false

  /** Does what the run needs next. Gives its result once it has ended. */
  async function attend({ url, token }: { url: string; token: string }): Promise<Result | undefined> {
    /** Gives nothing where `serve` or its server has gone. */
    async function call(path: string, body?: object): Promise<Result | undefined> {
      const init = { headers: { authorization: `Bearer ${token}` }, method: body ? 'POST' : 'GET' }
      const { status, text } = await fetch(`${url}/api/runs${path}`, { ...init, body: JSON.stringify(body) })
        .then(async (response) => ({ status: response.status, text: await response.text() }))
        .catch(() => ({ status: 503, text: '' }))
      // A reply whose verdict was cut off may have been taken, and is then stale.
      if (status === 503 || (status === 409 && path)) return undefined
      if (status >= 300) throw new Error(`${init.method} /runs${path} gave ${status}: ${text}`)
      return JSON.parse(text)
    }
    hasStarted ||= Boolean(await call('', { ...run.start, id, workspace }))
    const result = hasStarted ? await call(`/${id}`) : undefined
    if (!result || hasEnded(result, run)) return result
    if (!result.open) throw new Error(`The run ended as ${briefly(result)}`)
    if (result.status === 'needs_input') {
      const reply = person.replyTo(result)
      const sent = reply.questionId
        ? call(`/${id}/answer`, { ...reply, answer: ANSWER })
        : call(`/${id}/review`, { ...reply, notes: reply.decision === 'revise' ? REVISION : undefined })
      if (await sent) person.wasAccepted()
    } else if (result.interrupted?.reason === 'repeated_failure' && (await call(`/${id}/resume`, {})))
      account.gaveUp++
  }

  while (account.stored.length < MAX_PROCESSES) {
    let isUp = true
    let result: Result | undefined
    const exit = trial.waggle(['serve', '--port', '0']).finally(() => (isUp = false))
    exit.catch(() => undefined)
    const { printed, stop } = trial.killer.command!
    while (isUp && !result) {
      await sleep(POLL_MS)
      const [line, rest] = printed().split('\n')
      if (rest !== undefined && line.includes('"url"')) result = await attend(JSON.parse(line))
    }
    stop()
    const { stdout, stderr, wasKilled, wasStruck } = await exit
    if (account.stopped) return undefined
    if (result) return result
    if (!wasStruck) throw new Error(`serve has exited: ${stderr}${stdout}`)
    if (!wasKilled) account.gaveUp++
  }
  throw new Error(`The run ${id} did not end.`)
}
