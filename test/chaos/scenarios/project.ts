// Planning and review. Then five sessions with a conflict, a false claim that is repaired, a question and `--commit`.
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { json } from '../../support/research-model.js'
import type { Seen } from '../../support/scripted-model/index.js'
import { sessionIn } from '../../support/sessions.js'
import { ask, command, insert, shell, turnOf, write, type Steps } from '../agent-script.js'
import { during, type Scenario } from '../scenario.js'

const SESSIONS = [
  { name: 'base', verify: 'test -f base.txt' },
  { name: 'left', depends_on: ['base'], verify: 'grep -q left shared.txt' },
  { name: 'right', depends_on: ['base'], verify: 'grep -q right shared.txt' },
  // What a check writes must never be merged.
  { name: 'flawed', depends_on: ['base'], verify: 'touch litter; sleep 0.1; grep sound flawed.txt' },
  { name: 'top', depends_on: ['left', 'right', 'flawed'], verify: 'test -f top.txt' },
].map((session) => ({ ...session, objective: `Make ${session.name}` }))

const RUN = ['project', 'run', '--commit']
const LANDS = {
  base: ['base.txt', 'lib/a', 'lib/b'],
  left: ['left.txt'],
  right: ['right.txt'],
  flawed: ['flawed.txt'],
  top: ['top.txt'],
}

/** After a cancel or a rewind, a session may start anywhere. So it writes all of its work, each time it is asked. */
function startOver(request: Seen) {
  const name = sessionIn(request)
  const work = {
    base: 'rm -f old.txt; mkdir -p lib',
    left: 'echo left and right > shared.txt',
    right: 'echo left and right > shared.txt',
    flawed: 'echo sound > flawed.txt',
  }[name]
  const steps = [[shell(`${work ?? 'true'}; touch ${LANDS[name].join(' ')}`)], `Made ${name}.`]
  return turnOf(name, [...steps, ...steps, ...steps], request)
}

export const project: Scenario = {
  name: 'project',
  files: { 'shared.txt': 'nobody\n', 'old.txt': 'old\n' },
  makes: ['top.txt', 'flawed.txt', 'right.log'],
  git: true,
  checks: Object.fromEntries(SESSIONS.map(({ name, verify }) => [name, verify])),
  runs: [
    { start: ['project', 'plan', 'Build a diamond'] },
    { start: RUN, lands: LANDS, again: { start: RUN, turn: startOver } },
  ],
  areas: {
    'merge queue': during('stackSession', 'checkCandidate', 'landCandidate', 'catchUpSession'),
    '`--commit`': ({ point }) => ['merge.branched', 'merge.committed'].includes(point.name),
  },
  script({ root, over }) {
    const begun = new Set<string>()
    const hasLanded = async (name: string) =>
      (await readFile(join(root, '.ctx/plan.md'), 'utf8')).includes(`| ${name} | completed |`)
    const once = (holds: () => boolean | Promise<boolean>, reply: string) => async () => {
      while (!over.aborted && !(await holds())) await sleep(50)
      return reply
    }
    // `left` always lands first, so it is `right` that meets the conflict, and `flawed` is always told of merged work.
    const agents: Record<string, Steps> = {
      planner: [
        [ask('How wide?')],
        json({
          overview: 'A scripted plan.',
          project: 'A diamond.',
          phases: [{ name: 'Build', sessions: SESSIONS }],
        }),
      ],
      base: [[command('base', 'rm -f old.txt; mkdir -p lib; touch base.txt lib/a lib/b')], 'Made base.'],
      left: [
        [command('left', 'echo left > shared.txt; touch left.txt')],
        once(() => begun.has('right') && begun.has('flawed'), 'Made left.'),
      ],
      right: [
        [command('right', 'echo right > shared.txt; touch right.txt')],
        once(() => hasLanded('left'), 'Made right.'),
        [write('shared.txt', 'left and right\n')],
        'Resolved.',
      ],
      flawed: [
        [write('flawed.txt', 'not\n')],
        once(() => hasLanded('left'), 'Made flawed.'),
        [insert('flawed.txt', 'not', 'unsound')],
        'Mended.',
      ],
      top: [[ask('How high?')], [command('top', 'touch top.txt')], 'Made top.'],
    }
    return {
      turn(request) {
        const name = sessionIn(request) || 'planner'
        begun.add(name)
        return turnOf(name, agents[name], request)
      },
    }
  },
}
