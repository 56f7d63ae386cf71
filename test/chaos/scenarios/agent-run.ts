// Commands, writes, an edit and two parallel sub-agents, of which one asks. The model says too early that it is done.
import type { Seen } from '../../support/scripted-model/index.js'
import {
  ask,
  command,
  delegate,
  insert,
  openingOf,
  shell,
  turnOf,
  write,
  type Steps,
} from '../agent-script.js'
import type { Scenario } from '../scenario.js'

const SUB_AGENTS: Record<string, Steps> = {
  Scout: [[shell('cat hive.txt')], 'The hive is empty.'],
  Forager: [
    [command('nectar')],
    [ask('Which flowers?')],
    [write('stores/pollen.txt', 'pollen\n')],
    'Foraged.',
  ],
  Builder: [[command('wax'), command('comb', 'mkdir -p comb && touch comb/cell')], 'Built.'],
}

/** A sub-agent's task is its name. */
export const withSubAgents = (main: (request: Seen) => [string, Steps]) => () => ({
  turn(request: Seen) {
    const name = openingOf(request)
    return name in SUB_AGENTS ? turnOf(name, SUB_AGENTS[name], request) : turnOf(...main(request), request)
  },
})

export const WORK: Steps = [
  [command('clean'), write('stores/honey.txt', 'honey\n')],
  [delegate('general', 'Forager'), delegate('general', 'Builder')],
  [insert('hive.txt', 'empty', 'no-more')],
  'The hive is stocked, and the check passes.',
  [command('seal', 'rm -f old.txt')],
  'The hive is stocked.',
]
export const IS_STOCKED = 'test -f stores/honey.txt && test ! -e old.txt'

export const agentRun: Scenario = {
  name: 'agentRun',
  files: { 'hive.txt': 'The hive is empty\n', 'old.txt': 'old\n' },
  makes: ['nectar.log', 'comb/cell', 'stores/honey.txt', 'stores/pollen.txt', 'seal.log'],
  runs: [{ start: ['run', 'Stock the hive', '--no-plan', '--check', IS_STOCKED] }],
  script: withSubAgents(() => ['main', WORK]),
}
