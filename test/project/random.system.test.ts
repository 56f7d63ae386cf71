// Random projects, killed and cancelled, against three promises. The model is a scripted test double.
// For a long run: TRIALS=500 SEED=1 npm run jest -- test/project/random
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import pLimit from 'p-limit'
import { projectStatus } from '../../src/client/project/status.js'
import { harness, Workspace } from '../support/harness.js'
import { checkOf, drawTrials, filesOf, SHARED } from './random/trial.js'

const { hive, scenario, env } = await harness()
const [SEED, TRIALS, BATCH] = [Number(process.env.SEED ?? 1), Number(process.env.TRIALS ?? 8), 4]
const RUN = fileURLToPath(new URL('random/run.js', import.meta.url))

const linesIn = (...path) =>
  existsSync(join(...path)) ? readFileSync(join(...path), 'utf8').split('\n') : []

/** The promises that a finished trial has broken. It rewinds the trial's runs. */
async function judge({ id, root, sessions }, { runs, result }, folder) {
  const broken = []
  const must = (holds, promise) => holds || broken.push(promise)
  const { phases, unverified } = await projectStatus(root)
  must(['complete', 'failed'].includes(result.status), `it ended as ${JSON.stringify(result.interrupted)}`)

  for (const [index, session] of sessions.entries()) {
    const { name, shares } = session
    const isCompleted = phases[0].sessions[index].status === 'completed'
    const inResult = result.project?.sessions.find(({ key }) => key === `phase-1/${name}`)
    const passes = spawnSync('sh', ['-c', checkOf(session)], { cwd: root }).status === 0
    const isVerified = inResult?.verified || (isCompleted && !unverified.includes(name))
    must(passes || !isVerified, `${name} is called verified, and its check fails`)
    must(passes || result.status !== 'complete', `the run is complete, and the check of ${name} fails`)
    for (const file of [`${name}.txt`, ...(shares ? ['shared.txt'] : [])]) {
      const times = linesIn(root, file).filter((line) => line === name).length
      must(times === Number(isCompleted), `${name} is in ${file} ${times} times`)
    }
    if (inResult?.folder)
      must(linesIn(inResult.folder, `${name}.txt`).includes(name), `the work of ${name} is lost`)
  }

  for (const run of runs.toReversed()) {
    const rewound = await hive.rewind(run, { to: 0 }).catch((error) => error)
    must(
      rewound.status === 'complete' || /has not opened/.test(rewound.message),
      `rewind: ${rewound.message ?? rewound.clashes}`,
    )
  }
  const lines = (file) => linesIn(root, file)
  const edits = sessions.filter(({ name }) => existsSync(join(folder, `${id}.edit.${name}`)))
  must(
    edits.every(({ name, userEdits }) => lines(userEdits).includes(`user ${name}`)),
    "a user's edit is lost",
  )
  must(
    readdirSync(root).sort().join() === '.ctx,shared.txt,user.txt',
    'the rewind leaves other files than the first',
  )
  must(
    lines('shared.txt')
      .filter((line) => !line.startsWith('user'))
      .join('\n') === SHARED,
    'the rewind leaves shared.txt changed',
  )
  return broken.length > 0 ? [{ sessions, broken, end: result.error ?? result.response }] : []
}

const totals = { trials: 0, kills: 0, cancels: 0, failed: 0 }
afterAll(() => process.env.TRIALS && console.log(totals))

async function brokenPromises(drawn, ...flags) {
  const { workspace } = scenario([])
  const folder = workspace.root
  const counters = join(folder, 'counters')
  const trials = drawn.map((trial, index) => ({
    ...trial,
    id: `${basename(folder)}.${index}`,
    root: join(folder, `w${index}`),
  }))
  for (const trial of trials) {
    for (const path of [trial.root, join(counters, trial.id)]) mkdirSync(path, { recursive: true })
    for (const [path, content] of Object.entries(filesOf(trial, join(counters, trial.id))))
      new Workspace(trial).write(path, content)
  }
  workspace.write('trials.json', trials)

  for (let signal = 'SIGKILL'; signal === 'SIGKILL'; totals.kills += Number(signal === 'SIGKILL')) {
    // The sandbox lets a check write to npm's cache.
    const child = spawn(process.execPath, [RUN, folder, ...flags], {
      env: { ...env, npm_config_cache: counters },
      stdio: ['ignore', 'ignore', 'pipe'],
    })
    const [errors, [code, killedBy]] = await Promise.all([text(child.stderr), once(child, 'exit')])
    if (code) throw new Error(errors)
    signal = killedBy
  }
  const ends = workspace.read('ends.json')
  totals.trials += ends.length
  totals.cancels += ends.flatMap(({ runs }) => runs.slice(1)).length
  totals.failed += ends.filter(({ result }) => result.status === 'failed').length
  return (await Promise.all(trials.map((trial, index) => judge(trial, ends[index], folder)))).flat()
}

const all = drawTrials(SEED, TRIALS)
const firsts = all.map((_, index) => index).filter((index) => index % BATCH === 0)
const limit = pLimit(3)

test.concurrent.each(firsts)(
  'what is verified passes, work lands once, and a rewind gives back the first tree (from trial %i)',
  async (first) => expect(await limit(() => brokenPromises(all.slice(first, first + BATCH)))).toEqual([]),
  600_000,
)

test.concurrent('the control, with no final checks, calls a failing session verified', async () => {
  const breaking = drawTrials(1, 100).find(
    ({ sessions }) =>
      sessions[1].breaks && sessions[1].needs.length > 0 && !sessions.some(({ neverPasses }) => neverPasses),
  )
  const [{ broken }] = await brokenPromises([{ ...breaking, kill: null, cancel: null }], 'no-final-checks')
  expect(broken).toContain('s0 is called verified, and its check fails')
})
