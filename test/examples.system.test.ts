// The examples run as a user runs them. Their model is scripted.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { scriptedModel, type Reply } from './support/scripted-model/index.js'

const PLAN = '1. Replace Hello with Bonjour'
const shell = (command: string): Reply => ({ calls: [{ name: '__shell__', input: { command } }] })
const questions = [{ question: 'Which language?', options: [{ label: 'French' }, 'German'] }]

const STORY: Reply[] = [
  { calls: [{ name: '__ask_user__', input: { questions } }] },
  shell(`echo '${PLAN}' > /.hive/plan.md`),
  'The plan is ready.',
  shell('sed -i s/Hello/Bonjour/ greeting.txt'),
  'Translated.',
]

const cleanUps: (() => unknown)[] = []
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())))

async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'waggle-example-'))
  const file = join(folder, 'greeting.txt')
  writeFileSync(file, 'Hello\n')
  const model = await scriptedModel(STORY)
  cleanUps.push(model.close, () => rmSync(folder, { recursive: true, force: true }))
  return { folder, model, greeting: () => readFileSync(file, 'utf8') }
}

async function runExample(name: string, args: string[] = [], { env = {}, typed = '' } = {}) {
  const run = promisify(execFile)(process.execPath, [join('examples', name), ...args], {
    env: { ...process.env, ...env },
  })
  cleanUps.push(() => run.child.kill())
  run.child.stdin?.end(typed)
  return (await run).stdout
}

test.concurrent('the tour needs no key, and says that its model is scripted', async () => {
  const output = await runExample('tour.js')

  expect(output).toMatch(
    /scripted model.*plan mode is read-only.*Which language\?.*still says: Hello\n.*\n {2}Bonjour\n.*complete: /s,
  )
})

test.concurrent('plan-then-execute.js asks, shows the plan, and executes it on a yes', async () => {
  const { folder, model, greeting } = await setUp()

  const output = await runExample('plan-then-execute.js', [folder, 'Translate the greeting'], {
    env: model.env,
    typed: 'French\ny\n',
  })

  expect(output).toContain(PLAN)
  expect(output).toContain('complete: Translated.')
  expect(model.requests[1]?.last).toContain('Answer: French')
  expect(greeting()).toBe('Bonjour\n')
})

test.concurrent('temporal-client.js answers and approves by signal, served by `waggle worker`', async () => {
  const { folder, model, greeting } = await setUp()
  const worker = spawn(process.execPath, ['dist/cli/main.js', 'worker'], {
    env: { ...process.env, ...model.env },
    stdio: 'ignore',
  })
  const exited = once(worker, 'exit')
  cleanUps.push(() => worker.kill() && exited)

  const output = await Promise.race([
    runExample('temporal-client.js', [folder, 'Translate the greeting']),
    exited.then(([code]) => `The worker exited with ${code}.`),
  ])

  expect(output).toContain('Which language? -> French')
  expect(output).toContain(PLAN)
  expect(output).toContain('complete: Translated.')
  expect(greeting()).toBe('Bonjour\n')
})
