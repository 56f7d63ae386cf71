// A user with one workspace, who runs the last release's command and then this checkout's. The model is a scripted test double.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Turn } from '../chaos/agent-script.js'
import { MAIN } from '../support/cli.js'
import { scriptedModel, type Seen } from '../support/scripted-model/index.js'

const KILL_AT = new URL('../support/kill-at.js', import.meta.url).href

export type Files = Record<string, string>
export type User = Awaited<ReturnType<typeof newUser>>

/** What the release leaves in a workspace, and what this checkout must then make of it. */
export interface Story {
  /** Names the workspace, and its first run. */
  id: string
  title: string
  files: Files
  script: (request: Seen, user: User) => Turn
  before: (user: User) => Promise<unknown>
  after: (user: User) => Promise<unknown>
}

export interface Machine {
  folder: string
  env: NodeJS.ProcessEnv
  /** The release's `cli/main.js`. */
  release: string
}

export async function newUser(story: Pick<Story, 'id' | 'files' | 'script'>, machine: Machine) {
  const root = join(machine.folder, 'work', story.id)
  const children = new Set<ChildProcess>()
  const asked: { key: string; request: Seen }[] = []
  let hasUpgraded = false
  const model = await scriptedModel((request) => {
    const { key, reply } = story.script(request, user)
    asked.push({ key, request })
    return reply
  })
  const env = { ...machine.env, ...model.env }

  /** Gives the object that `--json` prints, with the exit code. A process that was killed gives its signal. */
  async function command(node: string[], args: string[], more = {}) {
    const child = spawn(process.execPath, [...node, ...args, '--json'], {
      cwd: root,
      env: { ...env, ...more },
    })
    children.add(child)
    const [stdout, stderr, [code, signal]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ])
    children.delete(child)
    if (signal) return { signal }
    expect(stderr).not.toMatch(/^\{"level":/m)
    if (!stdout) throw new Error(`waggle ${args.join(' ')} printed no result: ${stderr}`)
    return { ...JSON.parse(stdout), code }
  }

  const read = (path: string) => readFileSync(join(root, path), 'utf8')
  const user = {
    id: story.id,
    root,
    env,
    old: (...args: string[]) => command([machine.release], args),
    now(...args: string[]) {
      hasUpgraded = true
      return command([MAIN], args)
    },
    hasUpgraded: () => hasUpgraded,
    /** Runs the release until it dies at a fault point, given as `NAME [NTH] [WORDS OF ITS SUBJECT]`. */
    async oldKilledAt(point: string, ...args: string[]) {
      const ended = await command(['--import', KILL_AT, machine.release], args, { KILL_AT: point })
      expect(ended).toEqual({ signal: 'SIGKILL' })
    },
    close() {
      for (const child of children) child.kill('SIGKILL')
      return model.close()
    },

    /** The requests for one step of the script. */
    requests: (key: string) => asked.filter((each) => each.key === key).map(({ request }) => request),
    steps: () => asked.map(({ key }) => key),
    repeatedSteps: () => user.steps().filter((key, index, all) => all.indexOf(key) < index),
    /** What the model's API would have refused. */
    rejected: model.rejected,

    read,
    has: (path: string) => existsSync(join(root, path)),
    write(path: string, content: string) {
      mkdirSync(dirname(join(root, path)), { recursive: true })
      writeFileSync(join(root, path), content)
    },
    /** Every file but Waggle's and git's own. */
    files: (): Files =>
      Object.fromEntries(
        readdirSync(root, { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map((entry) => relative(root, join(entry.parentPath, entry.name)))
          .filter((path) => !/^\.(ctx|hive|git)\//.test(path))
          .map((path) => [path, read(path)]),
      ),
    git: (...args: string[]) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8' }),
  }
  mkdirSync(root, { recursive: true })
  for (const [path, content] of Object.entries(story.files)) user.write(path, content)
  return user
}
