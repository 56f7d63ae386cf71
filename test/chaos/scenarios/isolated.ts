// A run in a copy, which claims too early to be done, is sent back by its check, and lands.
import { command, insert, turnOf, write, type Steps } from '../agent-script.js'
import { during, type Scenario } from '../scenario.js'

const STEPS: Steps = [
  [command('build', 'rm -f old.txt; mkdir -p comb; touch comb/a comb/b')],
  [insert('hive.txt', 'empty', 'no-more')],
  'Built, and the check passes.',
  [write('honey.txt', 'honey\n')],
  'Built.',
]
const LANDS = ['build.log', 'comb/a', 'comb/b', 'honey.txt']

export const isolated: Scenario = {
  name: 'isolated',
  files: { 'hive.txt': 'The hive is empty\n', 'old.txt': 'old\n' },
  makes: LANDS,
  runs: [
    {
      start: ['run', 'Build a comb', '--no-plan', '--isolated', '--check', 'test -f honey.txt'],
      lands: { comb: LANDS },
    },
  ],
  areas: { 'merge queue': during('stackCopy', 'checkCopy', 'landCopy') },
  script: () => ({ turn: (request) => turnOf('main', STEPS, request) }),
}
