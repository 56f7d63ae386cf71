import { Command, InvalidArgumentError, Option } from 'commander'
import { TASKS } from './catalogue.js'
import { LANGUAGES } from './languages.js'

/** As seconds, about the longest that a timer can wait. */
const MAX_NUMBER = 2_000_000

function wholeNumber(text) {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_NUMBER) return Number(text)
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_NUMBER}.`)
}

/** Gives the flags and the tasks that they choose. Exits with 2 on a wrong one. */
export function readFlags() {
  const program = new Command('npm run eval --')
    .description('Measure a model on small coding tasks. See docs/guide/eval.md.')
    .addOption(new Option('--task <names...>', 'only these').choices(TASKS.map(({ name }) => name)))
    .addOption(new Option('--language <name>', 'only this language').choices(Object.keys(LANGUAGES)))
    .addOption(
      new Option('--kind <kind>', 'only plain tasks, or only project goals').choices(['task', 'project']),
    )
    .option('--model <provider:model>', 'the model, in place of WAGGLE_MODEL')
    .option('--effort <level>', 'the reasoning effort')
    .option('--max-turns <n>', 'model calls that one agent may make', wholeNumber)
    .option('--task-timeout <seconds>', 'the time limit of each task or goal', wholeNumber, 900)
    .option('--timeout <seconds>', 'the time limit of the whole eval', wholeNumber)
    .option('--json', 'print one JSON object a line')
    .option('--keep', 'keep the folders, the home and the server')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  const flags = program.parse().opts()
  const allows = (wanted, value) => wanted === undefined || [wanted].flat().includes(value)
  const tasks = TASKS.filter(
    ({ name, language, kind }) =>
      allows(flags.task, name) && allows(flags.language, language) && allows(flags.kind, kind),
  )
  if (tasks.length === 0) program.error('error: no task matches all of --task, --language and --kind')
  return { ...flags, tasks }
}
