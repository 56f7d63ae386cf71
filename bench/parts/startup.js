// Commands beside the bare Temporal scripts of bench/bare/, which do the least such thing. They take turns.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker'
import { atMost, elapsed, median, printTable, repeat } from '../figures.js'
import { MAIN } from '../lab.js'
import { withWireModel } from '../wire-model.js'

const ROUNDS = 9
const QUESTION = ['__ask_user__', { questions: [{ question: 'Which one?' }] }]

const bare = (name) => fileURLToPath(new URL(`../bare/${name}.js`, import.meta.url))

/** The median of each measurement, after one round to warm up. */
async function inTurns(measurements) {
  const rounds = await repeat(ROUNDS + 1, async () => {
    const round = []
    for (const measure of measurements) round.push(await measure())
    return round
  })
  return measurements.map((_, index) => median(rounds.slice(1).map((round) => round[index])))
}

async function toFirstRequest(command) {
  let askedAt
  function answer() {
    askedAt ??= performance.now()
    return 'Done.'
  }
  return withWireModel(answer, async (env) => {
    const start = performance.now()
    await command(env)
    return askedAt - start
  })
}

export default async function startup({ root, address, node, waggle, newFolder }) {
  const bundle = join(root, 'workflows.js')
  const logger = new DefaultLogger('ERROR')
  await writeFile(bundle, (await bundleWorkflowCode({ workflowsPath: bare('workflows'), logger })).code)

  const timed = (words) => () => elapsed(() => node(words))
  const project = () => newFolder({ 'README.md': 'A project.' })
  const run = (cwd, env, ...flags) => waggle(['run', 'Look around', '--no-plan', ...flags], { cwd, env })

  const bareStart = () => toFirstRequest((env) => node([bare('start'), address, bundle], { env }))
  async function firstRequest() {
    const cwd = await project()
    return toFirstRequest((env) => run(cwd, env))
  }

  /** Times the reply to a run that asks a question after each answer. */
  const answers = (isServed) =>
    withWireModel(
      () => QUESTION,
      async (env) => {
        const stops = (command) => command.catch((error) => JSON.parse(error.stdout))
        const cwd = await project()
        const { runId } = await stops(run(cwd, env, ...(isServed ? ['--detach'] : [])))
        const reply = (words) => async () => {
          const { status, error } = await stops(waggle(['resume', runId], { env }))
          if (status !== 'needs_input') throw new Error(`The run asks nothing: ${error ?? status}`)
          return timed(words)()
        }
        return inTurns([
          reply([bare('signal'), address, runId]),
          reply([MAIN, 'answer', runId, 'Yes']),
        ]).finally(() => waggle(['cancel', runId]).catch(() => undefined))
      },
    )

  const rows = [
    ['`--help`, against `node -e 0`', 3, await inTurns([timed(['-e', '0']), timed([MAIN, '--help'])])],
    ['From the command to its first request', 1.2, await inTurns([bareStart, firstRequest])],
    ['`list`', 1.2, await inTurns([timed([bare('list'), address]), timed([MAIN, 'list'])])],
    ['`answer`, to a run that is served', 1.2, await answers(true)],
    ['`answer`, to a run with no worker', 1.2, await answers(false)],
  ]
  const [stopped] = await inTurns([() => waggle(['down']).then(firstRequest)])

  printTable(
    ['What', 'ms, bare', 'ms, Waggle'],
    rows.map(([what, , times]) => [what, ...times.map((ms) => ms.toFixed(0))]),
  )
  return [
    ...rows.map(([what, limit, [theirs, ours]]) => atMost(what, ours / theirs, limit)),
    atMost('The first request, with the server stopped', stopped / 1000, 3, ' s'),
  ]
}
