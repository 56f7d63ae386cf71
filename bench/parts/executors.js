// One editing job by Waggle's own agent, opencode and gemini-cli, each alone and under Waggle.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { findBinary } from '../../dist/temporal/binary.js'
import { unpackRelease } from '../../test/support/last-release.js'
import { AGENTS_BIN } from '../../test/support/programs.js'
import { atMost, median, printTable } from '../figures.js'

const run = promisify(execFile)
const pathOf = (path) => fileURLToPath(new URL(path, import.meta.url))

const ROUNDS = 5
const WAYS = {
  Waggle: { agent: 'waggle' },
  opencode: { agent: 'opencode', isAlone: true },
  'gemini-cli': { agent: 'gemini', isAlone: true },
  'opencode in Waggle': { agent: 'opencode' },
  'gemini-cli in Waggle': { agent: 'gemini' },
}

const ONLY_LOOPBACK = ['--unshare-user', '--unshare-net', '--die-with-parent', '--dev-bind', '/', '/']
const COMMIT =
  'git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.com commit -qm Release'

const seconds = (ms) => (ms / 1000).toFixed(1)
const whole = (unit) => (value) => Math.round(value / unit).toLocaleString('en')
const [isAny, isInWaggle] = [() => true, ({ isAlone }) => !isAlone]
const isSandboxed = ({ agent, isAlone }) => !isAlone && agent !== 'waggle'

const ROWS = [
  ['Time, s', 'totalMs', seconds, isAny],
  ['Until the first turn, s', 'firstMs', seconds, isAny],
  ['A turn, ms', 'turnMs', whole(1), isAny],
  ['CPU, s', 'cpuMs', seconds, isAny],
  ['Of that, the agent’s', 'sandboxMs', seconds, isSandboxed],
  ['Temporal’s CPU besides, s', 'serverMs', seconds, isInWaggle],
  ['Peak memory, MB', 'bytes', whole(1e6), isAny],
  ['Of that, the agent’s', 'sandboxBytes', whole(1e6), isSandboxed],
  ['Temporal’s memory besides, MB', 'serverBytes', whole(1e6), isInWaggle],
  ['Requests', 'requests', whole(1), isAny],
  ['First turn’s input, kB', 'firstBytes', whole(1e3), isAny],
  ['All input, kB', 'inputBytes', whole(1e3), isAny],
]

export default async function executors({ env, newFolder }) {
  if (!['opencode', 'gemini'].every((name) => existsSync(join(AGENTS_BIN, name))))
    await run('npm', ['run', 'setup'], { cwd: join(AGENTS_BIN, '../..') })
  const temporal = await findBinary(env)

  async function measure(way) {
    const [root, folder] = [await newFolder(), await newFolder()]
    await unpackRelease(root)
    await run('sh', ['-c', COMMIT], { cwd: root, env: { PATH: env.PATH } })
    const node = [process.execPath, '--import', pathOf('../../test/chaos/typescript.js')]
    const job = [pathOf('../executors/measure.js'), JSON.stringify({ ...way, root, folder, temporal })]
    const { stdout } = await run('bwrap', [...ONLY_LOOPBACK, ...node, ...job], { env: { PATH: env.PATH } })
    for (const each of [root, folder]) await rm(each, { recursive: true, force: true })
    return JSON.parse(stdout)
  }

  const ways = Object.values(WAYS).map((way) => ({ way, runs: [] }))
  for (let round = 0; round < ROUNDS; round++) for (const { way, runs } of ways) runs.push(await measure(way))
  printTable(
    [`50 turns, median of ${ROUNDS}`, ...Object.keys(WAYS)],
    ROWS.map(([title, name, format, applies]) => [
      title,
      ...ways.map(({ way, runs }) => (applies(way) ? format(median(runs.map((each) => each[name]))) : '')),
    ]),
  )

  const [ours, ...others] = ways.map(({ runs }) => ({
    CPU: median(runs.map(({ cpuMs, serverMs = 0 }) => cpuMs + serverMs)),
    input: median(runs.map(({ inputBytes }) => inputBytes)),
  }))
  return ['opencode', 'gemini-cli'].flatMap((name, index) =>
    ['CPU', 'input'].map((what) =>
      atMost(`The 50 turns' ${what}, against that of ${name}`, ours[what] / others[index][what], 1),
    ),
  )
}
