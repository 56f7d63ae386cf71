// An agent that fills its window three times.
import { command, numbered, shell, turnOf, type Steps } from '../agent-script.js'
import { during, type Scenario } from '../scenario.js'

const WINDOW = 16_000
const ROUNDS = [0, 1, 2]

const STEPS: Steps = [
  ...ROUNDS.flatMap((round): Steps => [
    [shell(`seq ${round}0001 ${round}2400`)],
    // The count of tokens that comes with this reply says that the window is full.
    () => ({ ...numbered(3 * round + 2, [command(`fill-${round}`)]), tokens: { input: WINDOW, output: 0 } }),
    [command(`after-${round}`)],
  ]),
  'Counted.',
]

export const compaction: Scenario = {
  name: 'compaction',
  files: {},
  makes: ['fill-0.log', 'after-2.log'],
  runs: [{ start: ['run', 'Count the bees', '--no-plan', '--max-context-tokens', String(WINDOW)] }],
  areas: { summarising: during('compact') },
  script: () => ({
    turn(request) {
      if (!request.system.startsWith('You summarise')) return turnOf('main', STEPS, request)
      // Each summary is built on the one before, so one that was lost is asked for again.
      const number = Number(/Summary (\d+)\./.exec(request.last)?.[1] ?? 0) + 1
      return { key: `summary ${number}`, reply: `Summary ${number}.` }
    },
  }),
  // A turn that looks into an unknown outcome changes what there is to summarise.
  varies: /^<conversation>[^]*/g,
}
