// A short run of the chaos harness, with a scripted model. `npm run chaos` is the long one.
import { spawn } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { command, insert, turnOf, write } from './agent-script.js'
import { judge } from './judge.js'
import { chooseKills } from './kills.js'
import type { Scenario } from './scenario.js'
import { agentRun } from './scenarios/agent-run.js'
import { endAllTrials, runTrial, type Setup } from './trial.js'

const PATIENCE_MS = 600_000

const STEPS = [
  [command('clean', 'cat clean.log'), write('honey.txt', 'honey\n')],
  [insert('hive.txt', 'empty', 'no-more')],
  'Done.',
]
const START = ['run', 'Stock the hive', '--no-plan', '--check', 'test -s honey.txt']
const SHORT: Scenario = {
  ...agentRun,
  makes: ['clean.log', 'honey.txt'],
  runs: [{ start: START }],
  script: () => ({ turn: (request) => turnOf('main', STEPS, request) }),
}

const top = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-chaos-')))
afterAll(async () => {
  await endAllTrials()
  rmSync(top, { recursive: true, force: true })
})

const trial = (name: string, setup: Partial<Setup> = {}, scenario = SHORT) =>
  runTrial(scenario, { folder: join(top, name), address: process.env.TEMPORAL_ADDRESS, ...setup })

let undisturbed: ReturnType<typeof trial> | undefined
const calm = () => (undisturbed ??= trial('undisturbed'))

test.concurrent(
  'deaths between a side effect and its acknowledgement, and a seeded one, leave each effect made once',
  async () => {
    const killed = await trial('killed', {
      address: undefined,
      kills: [
        { name: 'call.ran', subject: '__shell__', nth: 1, victim: 'both' },
        { name: 'file.drafted', subject: 'workspace', nth: 1, victim: 'worker' },
        { name: 'call.stored', subject: '__edit__', nth: 1, victim: 'server' },
        ...chooseKills('1', (await calm()).trace, 1),
      ],
    })
    const { faults, unknownOutcomes } = judge(killed, await calm())
    expect(Object.values(faults).flat()).toEqual([])
    expect(killed.kills.length).toBeGreaterThanOrEqual(3)
    expect(unknownOutcomes).toBeGreaterThan(0)
  },
  PATIENCE_MS,
)

test.concurrent(
  'control: where the store forgets and a file is emptied, each check of a resumed run fails',
  async () => {
    const killed = await trial('control', {
      kills: [
        { name: 'reply.stored', nth: 1, victim: 'worker' },
        { name: 'call.stored', subject: '__shell__', nth: 1, victim: 'worker' },
      ],
      // The first reply; then a command's result, with the markers that it was started.
      async tamper({ trial, stored, kill }) {
        if (!kill) return writeFile(join(trial.root, 'honey.txt'), '')
        const { name } = kill
        const { file } = stored.find(({ reply, result }) => (name === 'reply.stored' ? reply : result))!
        const markers =
          name === 'call.stored' ? [`${file}.started`, file.replace('/steps/', '/started/')] : []
        for (const path of [file, ...markers]) await rm(path)
      },
    })
    expect(judge(killed, await calm()).faults).toMatchObject({
      askedAgain: ['main 1: its reply was stored'],
      ranTwice: ['clean.log'],
      lost: [expect.stringContaining('main 2 was told')],
      differs: ['clean.log', 'honey.txt'],
      falselyVerified: ['test -s honey.txt'],
    })
  },
  PATIENCE_MS,
)

test.concurrent(
  'control: where harm follows a cancel and a rewind, each check of a stopped run fails',
  async () => {
    const lands = { honey: ['honey.txt', 'wax.txt'] }
    const setup: Partial<Setup> = {
      kills: [{ name: 'step.finished', subject: 'callTool', nth: 2, victim: 'worker', then: 'rewind' }],
      async tamper({ trial: { root, home, env }, command }) {
        if (command === 'cancel') {
          spawn('sleep', ['600'], { env, stdio: 'ignore' })
          await writeFile(join(root, '.waggle-draft'), '')
          // With no record of the agent, its steps cannot be found.
          for (const name of await readdir(home, { recursive: true }))
            if (name.endsWith('/agents')) await rm(join(home, name), { recursive: true })
          // What the script of the next run writes cannot be written.
          await mkdir(join(root, 'afresh.txt'))
        }
        if (command === 'rewind') await writeFile(join(root, 'diary.txt'), 'Monday\n')
      },
    }
    const stopped = await trial('stopped', setup, { ...SHORT, runs: [{ start: START, lands }] })
    const having = (...texts: string[]) => expect.arrayContaining(texts.map(expect.stringContaining))
    expect(judge(stopped, await calm()).faults).toMatchObject({
      leftBehind: having('sleep 600', '.waggle-draft'),
      halfLanded: having('honey is not done, with [honey.txt]'),
      lost: having('the result lacks the call that gave clean', 'the steps lack the replies 1'),
      badRewind: having('diary.txt is "Monday\\n"', '.waggle-draft is ""'),
      blocked: having('The script has no step afresh 3'),
    })
  },
  PATIENCE_MS,
)
