// Runs the built command as a user would: in a process of its own, in a folder of its own.
import { spawn, type ChildProcess } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { scriptedModel, type Script } from './scripted-model/index.js'

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

type Env = Record<string, string | undefined>

const cleanUps: (() => unknown)[] = []
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp()
})

async function outcomeOf(child: ChildProcess) {
  const read = (stream) => text(stream).catch(() => '')
  const [stdout, stderr, [code]] = await Promise.all([
    read(child.stdout),
    read(child.stderr),
    once(child, 'exit'),
  ])
  return { code, stdout, stderr }
}

/** A new workspace, a scripted model, and an id that no other test has. All is removed after the file's tests. */
export async function cli(script: Script = [], extraEnv: Env = {}) {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'waggle-cli-')))
  const model = await scriptedModel(script)
  const env = { ...process.env, ...model.env, ...extraEnv }
  cleanUps.push(() => rm(root, { recursive: true, force: true }), model.close)

  function start(args: string[], moreEnv: Env = {}) {
    const child = spawn(process.execPath, [MAIN, ...args], { cwd: root, env: { ...env, ...moreEnv } })
    cleanUps.push(() => child.kill('SIGKILL'))
    return { child, ended: outcomeOf(child) }
  }
  const waggle = (...args: string[]) => start(args).ended

  return {
    id: `cli-${randomUUID().slice(0, 8)}`,
    root,
    env,
    model,
    start,
    waggle,
    /** The one object that `--json` prints, with the exit code. */
    json: async (...args: string[]) => {
      const { code, stdout } = await waggle(...args, '--json')
      return { ...JSON.parse(stdout), code }
    },
    /** An environment with a WAGGLE_HOME, and so a server, that no other test uses. */
    async ownHome() {
      const own = { ...env, WAGGLE_HOME: `${root}-home`, TEMPORAL_ADDRESS: undefined }
      cleanUps.push(
        () => rm(own.WAGGLE_HOME, { recursive: true, force: true }),
        () => start(['down'], own).ended,
      )
      return own
    },
    has: (path: string) => existsSync(join(root, path)),
    read: (path: string) => readFile(join(root, path), 'utf8'),
    write: (path: string, content: string) => writeFile(join(root, path), content),
  }
}

export async function until(what: string, holds: () => unknown) {
  const deadline = Date.now() + 150_000
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`)
    await sleep(50)
  }
}

export const shell = (command: string) => ({ calls: [{ name: '__shell__', input: { command } }] })
export const ask = (...questions: object[]) => ({ calls: [{ name: '__ask_user__', input: { questions } }] })
export const writePlan = (plan: string) => shell(`cat > /.hive/plan.md <<'PLAN'\n${plan}\nPLAN`)
