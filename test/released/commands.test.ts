// The commands, arguments, flags and variables of release 0.1.0. More may be added, and an argument may become optional.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cli, MAIN } from '../support/cli.js'
import { COMMANDS, VARIABLES } from './commands.js'

const { waggle, json } = await cli()

function parseUsage(usage: string) {
  const words = usage.split(' ').filter((word) => word !== '[options]')
  const args = words.filter((word) => /^[<[]/.test(word))
  return {
    command: words.filter((word) => !args.includes(word)),
    fewest: args.filter((word) => word.startsWith('<')).length,
    most: usage.includes('...') ? Infinity : args.length,
  }
}

test.concurrent.each(COMMANDS)('waggle %s takes its released arguments and flags', async (usage, flags) => {
  const released = parseUsage(usage)
  const args = Array(released.fewest).fill('1')

  // The parser names the first flag that it refuses, so it names the last only if it took all others. Nothing runs.
  const [refusal, { stdout: help }] = await Promise.all([
    json(...released.command, ...args, ...flags, '--not-a-flag'),
    waggle(...released.command, '--help'),
  ])

  expect(refusal).toMatchObject({ code: 2, error: expect.stringContaining("'--not-a-flag'") })
  const now = parseUsage(/^Usage: waggle (.*)/.exec(help)[1])
  expect(now.command).toEqual(released.command)
  expect(now.fewest).toBeLessThanOrEqual(released.fewest)
  expect(now.most).toBeGreaterThanOrEqual(released.most)
  // A switch that came to take a value would swallow the next word, and not be refused.
  const takesValue = (flag) => new RegExp(`^ +(-\\w, )?${flag} [<[]`, 'm').test(help)
  expect(flags.filter((flag) => !flag.includes('=')).filter(takesValue)).toEqual([])
})

test.concurrent.each([
  ['', /^Usage: waggle /],
  ['-h', /^Usage: waggle /],
  ['--help', /^Usage: waggle /],
  ['help run', /^Usage: waggle run /],
  ['project help next', /^Usage: waggle project next /],
  ['-V', /^\d+\.\d+\.\d+/],
  ['--version', /^\d+\.\d+\.\d+/],
])('waggle %s prints its help or version', async (words, printed) => {
  const outcome = await waggle(...words.split(' ').filter(Boolean))

  expect(outcome).toMatchObject({ code: 0, stdout: expect.stringMatching(printed) })
})

// This catches a variable that is renamed or dropped. What each one does is tested with its feature.
test('the built code still names each documented variable', () => {
  const dist = join(dirname(MAIN), '..')
  const files = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.js'),
  )
  const words = new Set(
    files.flatMap((file) => readFileSync(join(dist, file), 'utf8').match(/\b[A-Z][A-Z\d_]+\b/g)),
  )

  expect(VARIABLES.filter((name) => !words.has(name))).toEqual([])
})
