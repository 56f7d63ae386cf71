// Does the job once, and prints its figures. It runs in a network namespace that has only a loopback.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { AGENTS_BIN } from '../../test/support/programs.js'
import { modelForAgents } from '../../test/support/scripted-model/outside-agents.ts'
import { sum } from '../figures.js'
import { MAIN } from '../lab.js'
import { serverPid } from '../processes.js'
import { jobIn, TASK } from './job.js'
import { watch } from './usage.js'

const { agent, isAlone, root, folder, temporal } = JSON.parse(process.argv[2])
const HOME = join(folder, 'user')

const OPENCODE_OFF = ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD']
const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  security: { auth: { selectedType: 'gemini-api-key' } },
}

/** Each agent's own way to work unattended, with nothing that needs the network. */
const ALONE = {
  opencode: {
    argv: ['opencode', 'run', TASK],
    env: {
      npm_config_offline: 'true',
      ...Object.fromEntries(OPENCODE_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
    },
  },
  gemini: {
    argv: ['gemini', '--yolo', '--prompt', TASK],
    env: { GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' },
  },
}

mkdirSync(join(HOME, '.gemini'), { recursive: true })
writeFileSync(join(HOME, '.gemini', 'settings.json'), JSON.stringify(GEMINI_SETTINGS))

const { replies, check } = jobIn(root)
const turns = []
const model = await modelForAgents((request) => replies[turns.push(request) - 1])
const env = {
  HOME,
  PATH: `${AGENTS_BIN}:${process.env.PATH}`,
  ...(model.envOf[agent] ?? model.env),
  ...(isAlone ? ALONE[agent].env : { WAGGLE_HOME: join(folder, 'home'), WAGGLE_TEMPORAL_BIN: temporal }),
}
const waggle = (command) => execFileSync(process.execPath, [MAIN, command], { env, stdio: 'pipe' })
const [program, ...words] = isAlone
  ? ALONE[agent].argv
  : [process.execPath, MAIN, 'execute', TASK, '--executor', agent, '--max-turns', '100', '--json']

// The server outlives commands, so its start is no part of the job.
if (!isAlone) waggle('ui')
try {
  const server = isAlone ? undefined : await serverPid(env)
  const start = Date.now()
  const child = spawn(program, words, { cwd: root, env, stdio: ['ignore', 'pipe', 'pipe'] })
  const endWatch = watch(child.pid, server)
  const output = Promise.all([text(child.stdout), text(child.stderr)])
  const [code] = await once(child, 'exit')
  const figures = { totalMs: Date.now() - start, ...endWatch() }
  if (code !== 0) throw new Error(`${agent} exited with ${code}:\n${(await output).join('\n').slice(-3000)}`)
  check(turns)

  const bytesOf = ({ body }) => Buffer.byteLength(body)
  console.log(
    JSON.stringify({
      ...figures,
      firstMs: turns[0].at - start,
      turnMs: (turns.at(-1).at - turns[0].at) / (turns.length - 1),
      requests: model.requests.length,
      firstBytes: bytesOf(turns[0]),
      inputBytes: sum(model.requests.map(bytesOf)),
    }),
  )
} finally {
  if (!isAlone) waggle('down')
  await model.close()
}
