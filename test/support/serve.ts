// Runs `waggle serve` in a process of its own, and calls its API.
import { once } from 'node:events'
import { cli, until } from './cli.js'
import type { Script } from './scripted-model/index.js'

type Cli = Awaited<ReturnType<typeof cli>>

/** Starts `serve` in the workspace of `user`. It is killed after the file's tests. */
export async function startServe(user: Cli, flags: string[] = [], env = {}) {
  const { child, ended } = user.start(['serve', '--json', '--port', '0', ...flags], env)
  const [line] = await Promise.race([
    once(child.stdout, 'data'),
    ended.then(({ stdout, stderr }) => Promise.reject(new Error(`serve has exited: ${stdout}${stderr}`))),
  ])
  const { url, token, error } = JSON.parse(String(line))
  if (error) throw new Error(error)

  const request = (path: string, init: RequestInit = {}) =>
    fetch(`${url}/api${path}`, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } })
  const read = async (response: Response) => ({ status: response.status, body: await response.json() })
  const get = async (path: string) => read(await request(path))
  const post = async (path: string, body?: unknown) =>
    read(await request(path, { method: 'POST', body: JSON.stringify(body) }))

  /** Gives the run once it has this status, or once `holds` is true of it. */
  async function runWhen(id: string, holds: string | ((run) => unknown)) {
    let run
    await until(`${id} to be ${holds}`, async () => {
      run = (await get(`/runs/${encodeURIComponent(id)}`)).body
      const isMet = typeof holds === 'string' ? run.status === holds : holds(run)
      if (!isMet && run.open === false) throw new Error(`${id} has ended: ${JSON.stringify(run)}`)
      return isMet
    })
    return run
  }

  /** Gives the new run's id. */
  async function startRun(input: object): Promise<string> {
    const { status, body } = await post('/runs', input)
    if (status !== 201) throw new Error(`The run did not start: ${JSON.stringify(body)}`)
    return body.runId
  }

  const stop = (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), ended)
  return { url, token, port: new URL(url).port, child, ended, request, get, post, runWhen, startRun, stop }
}

/** A `serve` lists and takes up the runs in its home's scratch folders, so it must not share one with other tests. */
export const inOwnHome = async (script: Script = [], env = {}) =>
  cli(script, { WAGGLE_HOME: (await cli()).root, ...env })

/** A workspace, a home and a scripted model, with `serve` running there. */
export async function serving(script: Script = [], flags: string[] = [], env = {}) {
  const user = await inOwnHome(script, env)
  return { ...user, server: await startServe(user, flags) }
}

/** The same with a Temporal server of its own, for tests of lists. Any `serve` lists the runs that have no folder yet. */
export async function servingAlone(script: Script = [], env = {}) {
  const { WAGGLE_HOME } = await (await cli()).ownHome()
  return serving(script, [], { ...env, WAGGLE_HOME, TEMPORAL_ADDRESS: undefined })
}
