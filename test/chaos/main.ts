// `npm run chaos`: see CONTRIBUTING.md.
import { randomInt } from 'node:crypto'
import { mkdtemp, realpath, rm } from 'node:fs/promises'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import pLimit from 'p-limit'
import { wholeNumber } from '../../src/cli/flags/common.js'
import { judge, type Verdict } from './judge.js'
import { ENDINGS, killsFor } from './kills.js'
import type { Scenario } from './scenario.js'
import { SCENARIOS } from './scenarios/index.js'
import { killsByArea, table, totals, type Outcome } from './table.js'
import { endAllTrials, runTrial } from './trial.js'

const FULL_RUN = 1000

const names = SCENARIOS.map(({ name }) => name)
const options = new Command('npm run chaos --')
  .option('--seed <n>', 'chooses where the kills fall', wholeNumber, randomInt(1, 1_000_000))
  .option('--kills <n>', 'how many kills', wholeNumber, FULL_RUN)
  // A lane mostly waits for Temporal to notice a death.
  .option('--lanes <n>', 'how many trials run at once', wholeNumber, 3 * availableParallelism())
  .addOption(new Option('--scenario <names...>', 'only these scenarios').choices(names))
  .addOption(new Option('--then <endings...>', 'only trials that end so').choices(ENDINGS))
  .addOption(
    new Option('--trial <n>', 'only this trial of the seed')
      .argParser(wholeNumber)
      .conflicts(['scenario', 'then']),
  )
  .parse()
  .opts()
const { seed, kills, lanes, trial, scenario: chosen = names, then: endings = ENDINGS } = options

/** Trials go round the scenarios and the endings, so a number names the same trial whichever are left out. */
const scenarioOf = (number: number) => SCENARIOS[(number - 1) % SCENARIOS.length]
const endingOf = (number: number) =>
  ENDINGS[(Math.floor((number - 1) / SCENARIOS.length) + ((number - 1) % SCENARIOS.length)) % ENDINGS.length]

const scenarios = trial ? [scenarioOf(trial)] : SCENARIOS.filter(({ name }) => chosen.includes(name))
const top = await realpath(await mkdtemp(join(tmpdir(), 'waggle-chaos-')))
const outcomes: Outcome[] = []
let killsLeft = kills
let hasFailed = false

for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => void endAllTrials().finally(() => process.exit(1)))

const faultsOf = ({ faults }: Verdict) =>
  Object.entries(faults).flatMap(([kind, list]) => list.map((text) => `  ${kind}: ${text}`))

function fail(lines: string[]): void {
  hasFailed = true
  console.error(lines.join('\n'))
}

async function runUndisturbed(scenario: Scenario) {
  const folder = join(top, scenario.name)
  const account = await runTrial(scenario, { folder })
  const faults = faultsOf(judge(account, account))
  if (faults.length === 0) return [[scenario, account] as const]
  fail([`${scenario.name} FAILED with no kill. Kept: ${folder}`, ...faults])
  return []
}

async function runDisturbed(number: number) {
  const scenario = scenarioOf(number)
  const calm = undisturbed.get(scenario)!
  const folder = join(top, `trial-${number}`)
  const account = await runTrial(scenario, {
    folder,
    seed: `${seed} ${number}`,
    kills: killsFor(`${seed} ${number}`, calm.trace, endingOf(number)),
    mayKill: () => killsLeft-- > 0,
  })
  const verdict = judge(account, calm)
  outcomes.push({ scenario: scenario.name, account, ...verdict })
  const { kills, stopped = 'resume' } = account
  console.error(`Trial ${number}, ${scenario.name}: ${kills.length} kills, then ${stopped}`)
  const faults = faultsOf(verdict)
  if (faults.length === 0) return rm(folder, { recursive: true })
  fail([...faults, `  FAILED. Kept: ${folder}`, `  Again: npm run chaos -- --seed ${seed} --trial ${number}`])
}

const startedAt = Date.now()
console.error(`Seed ${seed}. The model is scripted. Undisturbed runs come first, in ${top}`)
const undisturbed = new Map((await pLimit(lanes).map(scenarios, runUndisturbed)).flat())

let last = 0
async function lane() {
  while (killsLeft > 0)
    if (undisturbed.has(scenarioOf(++last)) && endings.includes(endingOf(last))) await runDisturbed(last)
}
if (undisturbed.size > 0)
  await (trial ? runDisturbed(trial) : Promise.all(Array.from({ length: lanes }, lane)))

const areas = killsByArea(scenarios, outcomes)
console.log(`${table(['Where', 'Kills'], areas)}\n\n${table(['In all', ''], totals(outcomes))}`)
const missed = areas.filter(([, count]) => count === 0).map(([area]) => `No kill fell here: ${area}`)
if (kills >= FULL_RUN && !trial && !options.scenario && !options.then && missed.length > 0) fail(missed)
console.log(
  `\nSeed ${seed} ${hasFailed ? 'FAILED' : 'passed'} in ${Math.round((Date.now() - startedAt) / 1000)} s.`,
)
if (hasFailed) process.exitCode = 1
else await rm(top, { recursive: true })
