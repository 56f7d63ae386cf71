// `npm run fuzz`: see CONTRIBUTING.md.
import { randomInt } from 'node:crypto'
import { Command, Option } from 'commander'
import { wholeNumber } from '../../src/cli/flags/common.js'
import { CAP, Capped } from './capped.js'
import { describeFault, fuzz, isFault } from './fuzz.js'
import { TARGETS } from './targets/index.js'

/** One fault is usually found many times, and each hang costs the whole cap. */
const MAX_FAULTS_OF_A_TARGET = 5

const names = TARGETS.map(({ name }) => name)
const options = new Command('npm run fuzz --')
  .option('--seed <n>', 'chooses the inputs', wholeNumber, randomInt(1, 1_000_000))
  .option('--cases <n>', 'how many inputs each parser gets', wholeNumber, 4000)
  .option('--chars <n>', 'the size to which inputs grow', wholeNumber, 1_000_000)
  .option('--seconds <n>', 'the cap on CPU time for one input', wholeNumber, CAP.seconds)
  .addOption(new Option('--target <names...>', 'only these parsers').choices(names))
  .option('--case <n>', 'only this input', (value) => Number(value))
  .parse()
  .opts()

const { seed, chars, seconds } = options
const numbers = options.case === undefined ? [...Array(options.cases).keys()] : [options.case]
const capped = new Capped({ ...CAP, seconds })
console.log(`Seed ${seed}`)
for (const target of TARGETS.filter(({ name }) => (options.target ?? names).includes(name))) {
  const counts = { inputs: 0, refused: 0, faults: 0, 'slowest ms': 0, 'slowest case': 0 }
  for await (const each of fuzz(target, capped, { seed, numbers, chars })) {
    counts.inputs++
    if (each.kind === 'refused') counts.refused++
    if (each.ms > counts['slowest ms'])
      [counts['slowest ms'], counts['slowest case']] = [each.ms, each.number]
    if (!isFault(each)) continue
    console.log(describeFault(target, seed, each))
    process.exitCode = 1
    if (++counts.faults === MAX_FAULTS_OF_A_TARGET) break
  }
  console.log(
    `${target.name}: ${Object.entries(counts)
      .map((pair) => pair.join(' '))
      .join(', ')}`,
  )
}
capped.close()
