// Starts processes that would run for ever, and works beside them. The model must never take a dead one for running.
import { dirname } from 'node:path'
import type { Seen } from '../../support/scripted-model/index.js'
import { background, command, turnOf, write, type Steps } from '../agent-script.js'
import { processesIn } from '../processes.js'
import type { Scenario } from '../scenario.js'

const STEPS: Steps = [
  ...['hum', 'buzz', 'fan'].flatMap((name) => [
    [background(name)],
    [command(`beside-${name}`), write(`${name}.txt`, `${name}\n`)],
  ]),
  'They are all running.',
]

const STARTED = /^Started background process/

/** How many processes run, by what the model has been told. */
function believedRunning({ messages }: Seen): number {
  const told = messages.map(({ text }) => text).join('\n')
  const started = [...told.matchAll(/^Started background process (\d+)/gm)]
  return started.filter(([, id]) => !new RegExp(`process ${id} .*no longer running`).test(told)).length
}

export const backgroundProcesses: Scenario = {
  name: 'background',
  files: {},
  makes: ['hum.log', 'beside-buzz.log', 'fan.txt'],
  runs: [{ start: ['run', 'Keep the hive cool', '--no-plan', '--check', 'test -f fan.txt'] }],
  // A start that was cut short may have taken an id.
  varies:
    /^An update on your environment.*(\n- Background process.*)+$|(?<=^Started background process) \d+|\S+\.log$/g,
  areas: {
    'a process runs': ({ requests }) => requests.slice(1).some(({ heard }) => STARTED.test(heard?.[0] ?? '')),
  },
  script: ({ root }) => ({
    turn(request) {
      const turn = turnOf('main', STEPS, request)
      // A refusal stops the trial, unless the worker that asked has been killed since, and its processes with it.
      const reply = processesIn(dirname(root)).then((found) =>
        believedRunning(request) > found.filter(({ command }) => command === 'sleep 9999').length
          ? { status: 400, errorMessage: 'The model was not told that a process has ended' }
          : turn.reply,
      )
      return { ...turn, reply }
    },
  }),
}
