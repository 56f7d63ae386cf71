// Histories that grow, on a real server. The model is a scripted test double.
import { join } from 'node:path'
import { ask, calls, delegate, harness, resultsIn, shell, until, writePlan } from '../support/harness.js'
import { json, kindOf, scriptedResearcher, tasksFor } from '../support/research-model.js'
import { sessionIn } from '../support/sessions.js'
import { approve, executionsOf, stillOpen, writeProject } from './support.js'

const { hive, newHive, scenario, client } = await harness({ historyLimit: 20 })

/** Signals that a run refuses, sent while no worker serves it. */
const flood = (handle, signals = 25) =>
  Promise.all(Array.from({ length: signals }, () => handle.signal('askUser', { answer: 7 })))

/** Floods a waiting run, and checks that it then waits for the same thing in a new history. */
async function outgrow({ id, handle, memo }, signals?: number) {
  const waitsFor = async () => {
    const { status, questions, planHash, interrupted, next } = await memo()
    return { status, questions, planHash, interrupted, next }
  }
  const [before, { runId }] = [await waitsFor(), await handle.describe()]
  expect(before.next).toBeDefined()
  await flood(handle, signals)
  // Refused, but only once a worker has taken the signals before it.
  await expect(hive.answer(id, 'Stray', { questionId: 'q99' })).rejects.toThrow('q99 is not open')
  expect((await handle.describe()).runId).not.toBe(runId)
  expect(await waitsFor()).toEqual(before)
}

describe('a run that waits while signals pile up continues as new', () => {
  test.concurrent('at a question amid calls, at a review, at an approval and when parked', async () => {
    const run = scenario([
      calls(shell('ls'), ask('Which?'), writePlan('The plan')),
      'Planned.',
      calls(shell('echo ran >> log')),
      { status: 401 },
      'Done.',
    ])
    const { id, at, requests, workspace } = run
    await hive.planAndExecute('Go', at)
    await outgrow(run, 60)
    await hive.resume(id, { onQuestion: () => 'This' })
    await outgrow(run)
    await hive.resume(id, { onPlan: approve, approveTools: ['shell'] })
    await outgrow(run)
    await hive.resume(id, { onQuestion: () => 'Approve' })
    await outgrow(run)
    expect(requests).toHaveLength(4)

    expect(await hive.resume(id)).toMatchObject({ response: 'Done.', plan: { text: 'The plan\n' } })
    expect(requests).toHaveLength(5)
    expect(resultsIn(requests[1])[1]).toContain('Answer: This')
    expect(workspace.read('log')).toBe('ran\n')
    const changes = (await executionsOf(client, id)).map(
      ({ events }) => events.filter((event) => event.workflowPropertiesModifiedEventAttributes).length,
    )
    expect(Math.max(...changes)).toBeLessThan(20)
  })

  test.concurrent("at the question and the review of a research's scope", async () => {
    const scope_items = [
      { topic: 'tram', type: 'research', priority: 'high', questions: ['What powers the tram?'] },
    ]
    const brief = ({ last }) =>
      json({
        goal: run.id,
        scope_items,
        ...(!last.includes('Oslo') && { ambiguous: true, ask_user: 'Which town?' }),
      })
    const run = scenario(scriptedResearcher({}, { brief }))
    run.workspace.write('tram.md', 'The tram is powered by a tidal turbine.')
    const { root } = run.workspace
    await hive.research(`The tram of ${run.id}`, {
      id: run.id,
      out: join(root, 'out'),
      sources: [join(root, 'tram.md')],
      planOnly: true,
    })
    await outgrow(run)
    await hive.resume(run.id, { onQuestion: () => 'Oslo' })
    await outgrow(run)
    expect(await hive.resume(run.id, { onPlan: approve })).toMatchObject({ status: 'complete' })
    expect(run.requests.map(kindOf)).toEqual(['brief', 'brief', 'plan'])
  })

  test.concurrent("at the reviews of a project's plan and of its recovery", async () => {
    const sessions = [{ name: 'only', objective: 'Build it', depends_on: [], verify: 'test -f only' }]
    const run = scenario([
      json({ phases: [{ name: 'All', sessions }] }),
      json({ diagnosis: 'It is not needed.', action: 'skip' }),
    ])
    const { id, at, workspace } = run
    await hive.planProject(id, at)
    await outgrow(run)
    expect(await hive.resume(id, { onPlan: approve })).toMatchObject({ status: 'complete' })

    workspace.write(
      '.ctx/plan.md',
      workspace.read('.ctx/plan.md').replace('| only | pending', '| only | blocked'),
    )
    await hive.recoverProject(at)
    await outgrow(run)
    expect(await hive.resume(id, { onPlan: approve })).toMatchObject({ status: 'complete' })
    expect(workspace.read('.ctx/plan.md')).toContain('| only | skipped')
    expect(run.requests).toHaveLength(2)
  })
})

test.concurrent('a cancel that meets continue-as-new is not lost', async () => {
  const { id, at, handle, requests } = scenario([calls(ask('Ready?')), 'Done.'])
  await hive.run('Go', at)
  // All in one workflow task: the answer lets the loop go on, to find its history long.
  await flood(handle)
  await handle.signal('askUser', 'Yes')
  await handle.cancel()
  expect(await hive.resume(id)).toMatchObject({ interrupted: { reason: 'cancelled' } })
  expect(requests).toHaveLength(1)
})

describe('continue-as-new is due while children run and answers arrive', () => {
  const questionsOf = (result) => result.questions.map(({ questions }) => questions[0].question).sort()

  /** Answers the open questions in reverse, each twice, and all before any worker can judge one. */
  async function answerTwice({ handle }, { questions }) {
    for (const {
      id: questionId,
      questions: [{ question }],
    } of questions.toReversed())
      for (const answer of [`For ${question}`, 'Too late'])
        await handle.signal('askUser', { questionId, answer })
  }

  async function cancelAll(id: string, children: number) {
    expect((await executionsOf(client, id)).length).toBeGreaterThan(1)
    expect(await stillOpen(client, id)).toHaveLength(1 + children)
    expect(await hive.cancel(id)).toMatchObject({ interrupted: { reason: 'cancelled' }, questions: [] })
    await until(async () => (await stillOpen(client, id)).length === 0)
  }

  test.concurrent('in an agent, none is lost or doubled, and cancel reaches all', async () => {
    const helpers = (...names) => calls(...names.map((name) => delegate('helper', `Ask ${name}`)))
    const run = scenario((request) => {
      const name = /^Ask (\w)/.exec(request.messages[0].text)?.[1]
      if (name) return request.turn === 0 ? calls(ask(name)) : request.last
      return request.turn === 0 ? helpers('a', 'b') : helpers('c', 'd')
    })
    const own = newHive({ agents: [{ name: 'helper', description: 'Helps', systemPrompt: 'Help.' }] })
    const waiting = await own.run('Go', run.at)
    expect(questionsOf(waiting)).toEqual(['a', 'b'])
    await answerTwice(run, waiting)

    expect(questionsOf(await own.resume(run.id))).toEqual(['c', 'd'])
    const [, second] = run.requests.filter(({ messages }) => messages[0].text === 'Go')
    expect(resultsIn(second)).toEqual(['Question: a\nAnswer: For a', 'Question: b\nAnswer: For b'])
    expect(run.requests).toHaveLength(8)
    await cancelAll(run.id, 2)
  })

  test.concurrent('in a project, none is lost or doubled, and cancel reaches all', async () => {
    const run = scenario((request) => {
      const name = sessionIn(request)
      const turns = [
        calls(ask(name)),
        calls(shell(`echo '${request.last.split('\n').at(-1)}' >> ${name}`)),
        'Done.',
      ]
      return turns[request.turn]
    })
    writeProject(run.workspace, ['a', 'b', 'c', 'd'], run.id)
    const waiting = await hive.runProject({ ...run.at, parallel: 2 })
    expect(questionsOf(waiting)).toEqual(['a', 'b'])
    await answerTwice(run, waiting)

    const next = await hive.resume(run.id)
    expect(questionsOf(next)).toEqual(['c', 'd'])
    expect(next.questions.map(({ id }) => id)).toEqual(['q3', 'q4'])
    expect(['a', 'b'].map((name) => run.workspace.read(name))).toEqual(['Answer: For a\n', 'Answer: For b\n'])
    expect(run.requests).toHaveLength(8)
    await cancelAll(run.id, 2)
  })

  // Its tasks ask no questions, but they park, and the run takes notes and continuations meanwhile.
  test.concurrent('in research, none is lost or doubled, and cancel reaches all', async () => {
    let mendedInRound = 0
    const plans = () => run.requests.filter((request) => kindOf(request) === 'plan')
    const task = () => (plans().length === mendedInRound ? undefined : { status: 401 })
    const plan = (request) =>
      json({
        tasks: tasksFor(request).map((task) =>
          plans().length === 1
            ? task
            : { ...task, description: 'Try the locks', search_queries: ['closed waterway locks'] },
        ),
      })
    const cues = { 'What powers the tram?': 'tidal', 'Who runs the ferry?': 'islanders' }
    const run = scenario(scriptedResearcher(cues, { task, plan }))
    const { id, workspace, handle } = run
    workspace.write(
      'town.md',
      'The tram is powered by a tidal turbine.\n\nThe ferry is run by islanders.\n\nThe canal is closed.',
    )
    const scope_items = [...Object.keys(cues), 'When will the canal open?'].map((question) => ({
      topic: question,
      type: 'research',
      questions: [question],
    }))
    const out = join(workspace.root, 'out')
    await hive.research(
      { brief: { goal: id, scope_items } },
      { id, out, depth: 'comprehensive', sources: [join(workspace.root, 'town.md')] },
    )
    const first = await stillOpen(client, id)
    expect(first.length).toBeGreaterThan(3)

    await handle.signal('askUser', 'Mind the locks')
    await handle.signal('continueResearch', 'And the bridge?')
    mendedInRound = 1
    const { research } = await hive.resume(id)

    expect(research).toMatchObject({ round: 2 })
    expect(plans().map(({ last }) => last.split('Mind the locks').length - 1)).toEqual([0, 1])
    const quotes = workspace
      .read('out/state/ledger.json')
      .work.flatMap(({ findings }) => findings.map(({ quote }) => quote))
    expect(quotes.sort()).toEqual([
      'The ferry is run by islanders.',
      'The tram is powered by a tidal turbine.',
    ])
    await cancelAll(id, research.tasks.filter(({ status }) => status === 'running').length)
    expect((await run.memo()).notices.filter((notice) => notice.includes('And the bridge?'))).toHaveLength(1)
  })
})
