// `npm run chaos`: see CONTRIBUTING.md.
import { randomInt } from 'node:crypto'
import { mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import pLimit from 'p-limit'
import { wholeNumber } from '../../src/cli/flags/common.js'
import { judge } from './judge.js'
import { chooseKills } from './kills.js'
import { SCENARIOS } from './scenarios.js'
import { table, type Outcome } from './table.js'
import { endAllTrials, runTrial } from './trial.js'

const KILLS_A_TRIAL = 14

const names = SCENARIOS.map(({ name }) => name)
const { seed, kills, lanes, workflow, trial } = new Command('npm run chaos --')
  .option('--seed <n>', 'chooses where the kills fall', wholeNumber, randomInt(1, 1_000_000))
  .option('--kills <n>', 'how many kills', wholeNumber, 200)
  .option('--lanes <n>', 'how many trials run at once', wholeNumber, 3)
  .addOption(new Option('--workflow <name>', 'only this workflow').choices(names))
  .addOption(
    new Option('--trial <n>', 'only this trial of the seed').argParser(wholeNumber).conflicts('workflow'),
  )
  .parse()
  .opts()

const scenarios = SCENARIOS.filter(({ name }) => name === (workflow ?? name))
/** Trials go round the four workflows, so a number names the same trial whichever are left out. */
const scenarioOf = (number: number) => SCENARIOS[(number - 1) % SCENARIOS.length]
const top = await realpath(await mkdtemp(join(tmpdir(), 'waggle-chaos-')))
const outcomes: Outcome[] = []
let killsLeft = kills
let hasFailed = false

for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => void endAllTrials().finally(() => process.exit(1)))

async function runUndisturbed(scenario: (typeof SCENARIOS)[number]) {
  const folder = join(top, scenario.name)
  const account = await runTrial(scenario, { folder })
  const faults = Object.values(judge(account, account).faults).flat()
  if (faults.length === 0) return [scenario, account] as const
  await endAllTrials()
  throw new Error(`${scenario.name} fails with no kill: ${faults.join('; ')}. See ${folder}`)
}

async function runDisturbed(number: number) {
  const scenario = scenarioOf(number)
  const calm = undisturbed.get(scenario)!
  const folder = join(top, `trial-${number}`)
  const account = await runTrial(scenario, {
    folder,
    kills: chooseKills(`${seed} ${number}`, calm.trace, KILLS_A_TRIAL),
    mayKill: () => killsLeft-- > 0,
  })
  const verdict = judge(account, calm)
  outcomes.push({ workflow: scenario.name, account, ...verdict })
  const faults = Object.entries(verdict.faults).flatMap(([kind, list]) =>
    list.map((text) => `  ${kind}: ${text}`),
  )
  const slowest = (Math.max(0, ...account.resumeMs) / 1000).toFixed(1)
  console.error(
    `Trial ${number}, ${scenario.name}: ${account.kills.length} kills, slowest resume ${slowest} s`,
  )
  if (faults.length === 0) return rm(folder, { recursive: true })
  hasFailed = true
  console.error(
    `${faults.join('\n')}\n  FAILED. Kept: ${folder}\n  Again: npm run chaos -- --seed ${seed} --trial ${number}`,
  )
}

const startedAt = Date.now()
console.error(`Seed ${seed}. The model is scripted. Undisturbed runs come first, in ${top}`)
const undisturbed = new Map(await pLimit(lanes).map(trial ? [scenarioOf(trial)] : scenarios, runUndisturbed))

let last = 0
async function lane() {
  while (killsLeft > 0) if (scenarios.includes(scenarioOf(++last))) await runDisturbed(last)
}
await (trial ? runDisturbed(trial) : Promise.all(Array.from({ length: lanes }, lane)))

console.log(
  table(
    [...undisturbed.keys()].map(({ name }) => name),
    outcomes,
  ),
)
console.log(
  `\nSeed ${seed} ${hasFailed ? 'FAILED' : 'passed'} in ${Math.round((Date.now() - startedAt) / 1000)} s.`,
)
if (hasFailed) process.exitCode = 1
else await rm(top, { recursive: true })
