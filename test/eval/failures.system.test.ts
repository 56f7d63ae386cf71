// What the eval reports when a run, the provider or the eval itself stops early. The model is a scripted test double.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { ask, built, calls, shell, until } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { sessionIn } from '../support/sessions.js'
import { byTask, cleanUps, endsOf, evaluate, named, start, tempFolder, wordCount, write } from './support.js'

const { stopServer } = await built('client/index.js')

needs('bwrap').describe('the eval', () => {
  test('counts a question and the turn limit as unsolved, and not a refused key or a missing interpreter', async () => {
    // Under /tmp, the sandbox would not see this stand-in for a Python that does not start.
    const programs = tempFolder('/var/tmp')
    writeFileSync(join(programs, 'python3'), '#!/bin/sh\nexit 127\n', { mode: 0o755 })
    const { code, results, summary } = await evaluate(
      byTask({
        'sum-to': [calls(ask('Which file?'))],
        clamp: [calls(shell('ls')), calls(shell('pwd')), calls(shell('date'))],
        rename: [{ status: 401 }],
      }),
      '--json --task sum-to leap-year clamp rename --max-turns 2',
      { env: { PATH: programs + delimiter + process.env.PATH } },
    )
    expect(endsOf(results)).toEqual([
      ['sum-to', 'unsolved', 'asked'],
      ['leap-year', 'skipped', 'python3 is missing'],
      ['clamp', 'unsolved', 'max_turns'],
      ['rename', 'error', expect.stringMatching(/^auth: /)],
    ])
    expect(summary.all).toMatchObject({
      total: 4,
      graded: 2,
      unsolved: 2,
      error: 1,
      skipped: 1,
      usage: { cost: null },
    })
    expect(code).toBe(1)
  })

  test('tells a silent provider from a slow model, and keeps what it is asked to', async () => {
    const { results, temp, labs } = await evaluate(
      ({ body }) => (body.includes('sumTo') ? new Promise(() => {}) : { stall: true }),
      '--json --keep --task sum-to clamp --task-timeout 15',
    )
    cleanUps.push(() => stopServer({ WAGGLE_HOME: join(temp, labs()[0], 'home') }))
    expect(endsOf(results)).toEqual([
      ['sum-to', 'error', 'time_limit: The model gave no reply.'],
      ['clamp', 'unsolved', 'time_limit'],
    ])
    expect(readFileSync(join(results[0].folder, 'sum.js'), 'utf8')).toBe(named('sum-to').start['sum.js'])
  })

  test('counts the task that the total limit cuts short as not run', async () => {
    const { code, results } = await evaluate(
      () => ({ stall: true }),
      '--json --task sum-to clamp --timeout 10',
    )
    expect(results).toMatchObject(Array(2).fill({ outcome: 'not_run', reason: 'total_time_limit' }))
    expect(code).toBe(0)
  })

  test('gives the figures so far when it is interrupted, and leaves no server or folder', async () => {
    const { child, ended, requests, temp, labs } = await start(
      byTask({ 'sum-to': [write(named('sum-to').solution)], clamp: [{ stall: true }] }),
      '--json --task sum-to clamp roman',
    )
    await until(() => requests.length === 3)
    const record = JSON.parse(readFileSync(join(temp, labs()[0], 'home/server/start-1.json'), 'utf8'))
    const serverRuns = () => existsSync(`/proc/${record.process.pid}/exe`)
    expect(serverRuns()).toBe(true)
    child.kill('SIGINT')

    const { code, results, summary } = await ended
    expect(endsOf(results)).toEqual([
      ['sum-to', 'solved', undefined],
      ['clamp', 'not_run', 'interrupted'],
      ['roman', 'not_run', 'interrupted'],
    ])
    expect(summary.all).toMatchObject({ graded: 1, solved: 1, not_run: 2 })
    expect([code, labs(), serverRuns()]).toEqual([130, [], false])
  })

  test('stops at once with no model, and after three errors of the provider', async () => {
    const flags = '--json --task sum-to clamp rename roman'
    const outcomesOf = ({ results }) => results.map(({ outcome }) => outcome)
    const unset = await evaluate([], flags, { env: { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined } })
    expect(outcomesOf(unset)).toEqual(['error', 'not_run', 'not_run', 'not_run'])
    expect(unset.results[0].reason).toContain('API_KEY')

    const unknown = await evaluate(() => ({ status: 404 }), `${flags} --model openai-compatible:other`)
    expect(outcomesOf(unknown)).toEqual(['error', 'error', 'error', 'not_run'])
    expect([unknown.code, unknown.requests[0].model]).toEqual([1, 'other'])
  })

  test('reports a goal with no valid plan, and one with a blocked session', async () => {
    const flags = '--json --task word-count'
    const unplanned = await evaluate(() => 'I have no plan.', flags)
    expect(unplanned.results).toMatchObject([
      { outcome: 'unsolved', reason: 'bad_output', project: { validPlan: false } },
    ])

    const blocked = await evaluate(
      (request) => (sessionIn(request) === 'rank' ? 'Done.' : wordCount()(request)),
      flags,
    )
    expect(blocked.results).toMatchObject([
      {
        outcome: 'unsolved',
        reason: 'blocked',
        project: { validPlan: true, sessions: 3, sessionsCompleted: 1 },
      },
    ])
  })
})
