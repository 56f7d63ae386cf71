// Real runs print the JSON fields, and exit with the codes, of release 0.1.0. The model is scripted.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ask, cli, shell, until, writePlan } from '../support/cli.js'
import { expectShape, MEMO, NOTIFICATION, OUTPUT } from './shapes.js'
import { call, QUESTION, temporalClient } from './support.js'

const client = await temporalClient()
const memoOf = async (id: string) => (await client.workflow.getHandle(id).describe()).memo

// A result has a `url` only where the UI's address is known. Nothing connects to it.
const place = (script, env = {}) => cli(script, { TEMPORAL_UI_URL: 'http://127.0.0.1:8233', ...env })

test.concurrent('a run from its question to its removal', async () => {
  const { id, json, write } = await place([
    ask(QUESTION),
    writePlan('Greet in French'),
    'Planned.',
    call('TaskCreate', { subject: 'Greet' }),
    shell('echo Bonjour > greeting.txt'),
    'Greeted.',
  ])

  expectShape(await json('run', 'Greet', '--id', id, '--max-tokens', '1000000'), OUTPUT.asking)
  expectShape(await json('list', '--workspace', '.'), OUTPUT.listOfAsking)
  expectShape(await json('answer', id, 'French', '--resume'), OUTPUT.inReview)
  expectShape(await json('list', '--workspace', '.'), OUTPUT.listOfInReview)
  expectShape(await json('approve', id), OUTPUT.replied)
  expectShape(await json('resume', id), OUTPUT.completed)
  expectShape(await json('show', id, '--steps'), OUTPUT.shown)
  expectShape(await json('show', id, '--diff'), OUTPUT.diff)
  expectShape(await json('rewind', id, '--to', '0'), OUTPUT.rewound)
  expectShape(await json('rewind', id, '--undo'), OUTPUT.rewindUndone)
  await write('greeting.txt', 'Salut\n')
  expectShape(await json('rewind', id, '--to', '0'), OUTPUT.rewindClash)
  expectShape(await json('prune', id, '--dry-run'), OUTPUT.pruned)
})

test.concurrent('a run that parks, notifies and is cancelled', async () => {
  const { id, json, has, read } = await place([shell('true')], {
    WAGGLE_NOTIFY:
      'cd "$WAGGLE_RUN_WORKSPACE" && env | grep ^WAGGLE_RUN_ > notified.tmp && mv notified.tmp notified',
  })

  expectShape(await json('run', 'Work', '--no-plan', '--id', id, '--max-turns', '1'), OUTPUT.parked)
  await until('the notification', () => has('notified'))
  expectShape(
    Object.fromEntries((await read('notified')).split('\n').map((line) => line.split('='))),
    NOTIFICATION,
  )
  expectShape(await json('list', '--workspace', '.'), OUTPUT.listOfParked)
  expectShape(await json('cancel', id), OUTPUT.cancelled)
})

test.concurrent('a run that fails, and its fork', async () => {
  const { id, json } = await place(() => 'I will write no plan.')

  expectShape(await json('plan', 'Greet', '--id', id), OUTPUT.failed)
  expectShape(await json('list', '--workspace', '.'), OUTPUT.listOfFailed)
  expectShape(await memoOf(id), MEMO.failed)
  expectShape(await json('rewind', id, 'Try again', '--to', '1'), OUTPUT.forked)
})

test.concurrent('a detached run', async () => {
  const { id, json } = await place(() => ({ stall: true }))

  try {
    expectShape(await json('run', 'Work', '--no-plan', '--id', id, '--detach'), OUTPUT.detached)
    expectShape(await json('show', id), OUTPUT.running)
    expectShape(await json('pause', id), OUTPUT.paused)
  } finally {
    await json('cancel', id)
  }
})

test.concurrent('a project', async () => {
  const phase = (name, depends_on) => ({
    name,
    sessions: [{ name, objective: `Write ${name}`, depends_on, verify: `test -f ${name}` }],
  })
  const { id, json, write } = await place([
    JSON.stringify({ phases: [phase('hello', []), phase('bye', ['hello'])] }),
    shell('touch hello'),
    'Done.',
  ])

  expect(await json('project', 'plan', 'Greet', '--yes')).toMatchObject({ code: 0, status: 'complete' })
  expectShape(await json('project', 'next', '--id', id), OUTPUT.project)
  expectShape(await memoOf(id), MEMO.project)
  expectShape(await json('project', 'status'), OUTPUT.projectStatus)
  expectShape(await json('project', 'validate'), OUTPUT.validPlan)
  expectShape(await json('project', 'graph'), OUTPUT.graph)
  expectShape(await json('project', 'archive', '1'), OUTPUT.archived)
  expectShape(await json('project', 'abandon'), OUTPUT.abandoned)
  await write(
    '.ctx/plan.md',
    readFileSync(new URL('../fixtures/plans/three-faults.md', import.meta.url), 'utf8'),
  )
  expectShape(await json('project', 'validate'), OUTPUT.invalidPlan)
  expectShape(await json('project', 'run'), OUTPUT.refusedPlan)
})

test.concurrent('research', async () => {
  const { id, json, write } = await place([], { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined })
  await write('ferry.md', '# Ferry\n\nThe ferry crossing takes 35 minutes in calm weather.\n')
  const question = 'How long does the ferry crossing take?'

  expectShape(
    await json('research', question, '--sources', 'ferry.md', '--depth', 'executive', '--id', id, '--yes'),
    OUTPUT.research,
  )
  expectShape(await json('list', '--workspace', '.'), OUTPUT.listOfResearch)
  expectShape(await memoOf(id), MEMO.research)
})

test.concurrent('set-up commands, and errors', async () => {
  const { id, root, json, start } = await place([])

  expectShape(await json('ui'), OUTPUT.ui)
  expectShape(await json('doctor', '--mcp-config', 'absent.json'), OUTPUT.failedDoctor)
  expectShape(await json('show', id), OUTPUT.badInput)
  expectShape(await json('run'), OUTPUT.badInput)
  // In a home of its own, so that it pauses no other test's run.
  const { code, stdout } = await start(['down', '--json'], { WAGGLE_HOME: join(root, 'home') }).ended
  expectShape({ ...JSON.parse(stdout), code }, OUTPUT.down)
})
