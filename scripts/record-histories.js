// Records what test/replay replays: npm run record-histories [-- --release | --add NAME]. See CONTRIBUTING.md.
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { hostname, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { historyToJSON } from '@temporalio/common/lib/proto-utils'
import { connect, stopEmbeddedServer } from '../dist/temporal/index.js'
import { loadRelease, moved, NOWHERE, readFiles, RECORDINGS, save } from '../test/replay/recording.js'
import { runsIn } from '../test/replay/runs.js'
import { serveWeb } from '../test/replay/web.js'
import { historiesOf } from '../test/support/histories.js'

const { release, add } = parseArgs({
  options: { release: { type: 'boolean' }, add: { type: 'string' } },
}).values
const { version } = createRequire(import.meta.url)('../package.json')
const name = add ? `${version}+${add}` : release ? version : 'unreleased'
const folder = join(RECORDINGS, name)
if (name !== 'unreleased' && existsSync(folder)) {
  const fix = add ? 'Give another name.' : 'Raise the version in package.json.'
  console.error(`${name} is recorded already, and stands for users' runs. ${fix}`)
  process.exit(2)
}
const held = new Set(add ? loadRelease(version).runs.map(({ id }) => id) : [])

const root = await realpath(await mkdtemp(join(tmpdir(), 'waggle-record-')))
// None of the user's keys, models, store or server.
const { PATH, HOME, XDG_CACHE_HOME, WAGGLE_TEMPORAL_BIN } = process.env
const env = { PATH, HOME, XDG_CACHE_HOME, WAGGLE_TEMPORAL_BIN, WAGGLE_HOME: join(root, 'home') }

function anonymous(key, value) {
  if (key === 'stackTrace') return undefined
  return typeof value === 'string' ? value.replaceAll(`${process.pid}@${hostname()}`, 'worker') : value
}

// The replayer waits for ever on a history that no worker has taken up yet.
const hasBegun = ({ events }) => events.some((event) => event.workflowTaskCompletedEventAttributes)

const web = await serveWeb()
const server = await connect(env, () => undefined)
try {
  const recording = { runs: [], histories: [] }
  for (const [id, [expected, run]] of Object.entries(runsIn(root, env, web.origin))) {
    if (held.has(id)) continue
    console.log(id)
    const { kind, status, toolCalls, usage, plan, error, interrupted } = await run(id)
    if (status !== expected)
      throw new Error(
        `${id} is ${status}, not ${expected}, so nothing was recorded. ${error ?? interrupted?.message ?? ''}`,
      )
    const { memo } = await server.client.workflow.getHandle(id).describe()
    const calls = toolCalls.map(({ summary, output }) => ({ summary, output }))
    recording.runs.push({ id, kind, status, memo, calls, modelCalls: usage.modelCalls, plan })
    for (const { workflowId, events } of (await historiesOf(server.client, id)).filter(hasBegun))
      recording.histories.push({ workflowId, ...JSON.parse(historyToJSON({ events }), anonymous) })
  }
  if (recording.runs.length === 0) throw new Error(`${version} holds every run, so there is none to add.`)
  const files = JSON.parse(JSON.stringify(readFiles(root)))
  await mkdir(folder, { recursive: true })
  save(folder, moved({ ...recording, files }, root, NOWHERE))
  console.log(
    `Recorded ${recording.runs.length} runs, with ${recording.histories.length} histories, in ${folder}`,
  )
} finally {
  web.close()
  await server.close()
  await stopEmbeddedServer(env)
  await rm(root, { recursive: true, force: true })
}
