// All four workflows with the largest things that they take, on a real server. The model is a scripted test double.
import { join } from 'node:path'
import { fitForPublic, MAX_PUBLIC_BYTES } from '../../src/domain/run/sizes.js'
import { ask, call, calls, delegate, harness, resultsIn, shell, writePlan } from '../support/harness.js'
import { historiesOf } from '../support/histories.js'
import { json, kindOf, scriptedResearcher } from '../support/research-model.js'
import { sessionIn } from '../support/sessions.js'
import { approve, writeProject } from './support.js'

const { hive, newHive, scenario, client } = await harness({ maxContextTokens: 50_000_000 })

/** Three bytes a character. */
const wide = (characters: number) => '蜂'.repeat(characters)

function* payloadsIn(value) {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return
  if (ArrayBuffer.isView(value.data) && value.metadata) yield value
  else for (const each of Object.values(value)) yield* payloadsIn(each)
}

/** Checks every history of a run, and gives the size of the largest payload that it kept in the store. */
async function largestStored(id: string) {
  const histories = await historiesOf(client, id)
  const payloads = [...payloadsIn(histories)]
  expect(Math.max(...payloads.map(({ data }) => data.length))).toBeLessThan(256 * 1024)

  for (const { events } of histories) {
    const byTask = new Map()
    for (const event of events) {
      expect(event.workflowTaskFailedEventAttributes?.failure?.message ?? '').not.toMatch(/large|limit|size/i)
      const task = String(
        Object.values(event).find((part) => part?.workflowTaskCompletedEventId)
          ?.workflowTaskCompletedEventId ?? `-${event.eventId}`,
      )
      byTask.set(
        task,
        [...payloadsIn(event)].reduce((sum, { data }) => sum + data.length, byTask.get(task) ?? 0),
      )
    }
    expect(Math.max(...byTask.values())).toBeLessThan(2_000_000)
  }

  // A client with no store reads these.
  const own = histories.filter(({ workflowId }) => workflowId === id).flatMap(({ events }) => events)
  const shown = own.map((event) => [
    event.workflowPropertiesModifiedEventAttributes,
    event.workflowExecutionStartedEventAttributes?.memo,
    event.workflowExecutionCompletedEventAttributes,
  ])
  expect([...payloadsIn(shown)].filter(({ externalPayloads }) => externalPayloads.length > 0)).toEqual([])
  return Math.max(
    0,
    ...payloads.flatMap(({ externalPayloads }) => externalPayloads.map(({ sizeBytes }) => Number(sizeBytes))),
  )
}

test.concurrent('an agent with hundreds of calls in a reply, and megabytes of text and output', async () => {
  const { id, at, requests } = scenario((request) => {
    if (request.messages[0].text.startsWith('Look')) return wide(100_000)
    if (request.turn > 0) return wide(700_000)
    const tasks = Array(400).fill(call('TaskCreate', { subject: wide(200), description: wide(2000) }))
    const helpers = Array(2).fill(delegate('explore', `Look ${wide(39_000)}`))
    return calls(
      ...tasks,
      shell('head -c 3000000 /dev/zero | tr "\\0" x'),
      ...helpers,
      ask(...Array(4).fill(wide(4000))),
    )
  })
  const own = newHive({ historyLimit: 40, systemPrompt: wide(100_000) })
  const result = await own.run(wide(100_000), { ...at, onQuestion: () => Array(4).fill(wide(100_000)) })

  expect(result.status).toBe('complete')
  expect(result.tasks).toHaveLength(100)
  expect(result.response).toMatch(/^蜂+\n\[\d+ characters left out.*\n蜂+$/)
  const results = resultsIn(requests.at(-1))
  expect(results).toHaveLength(404)
  expect(results.at(-1).split(wide(100_000))).toHaveLength(5)
  expect(await largestStored(id)).toBeGreaterThan(2 * 1024 * 1024)
})

test.concurrent(
  'a plan of the greatest length, edited, with ten of the longest notes, then forked',
  async () => {
    const { id, at, handle, requests } = scenario([
      calls(writePlan(wide(99_999))),
      'Planned.',
      'Done.',
      'Forked.',
    ])
    const own = newHive({ historyLimit: 20, systemPrompt: wide(100_000) })
    await own.planAndExecute('Go', at)
    for (let note = 0; note < 10; note++) await handle.signal('askUser', `${note}${wide(99_999)}`)
    const plan = `Edited ${wide(99_000)}`
    const result = await own.resume(id, { onPlan: () => ({ ...approve(), plan }) })

    expect([result.status, result.plan.text === plan]).toEqual(['complete', true])
    expect(requests[2].body.split(wide(99_999)).length).toBeGreaterThan(10)
    expect(await largestStored(id)).toBeGreaterThan(2 * 1024 * 1024)
    expect((await own.rewind(id, { to: 3, instruction: 'Again' })).fork).toMatchObject({
      response: 'Forked.',
    })
  },
)

test.concurrent('a project of 2,000 sessions, of which many start at once with a long prompt', async () => {
  const { id, at, workspace, handle, memo } = scenario((request) =>
    calls(ask(`${sessionIn(request)} ${wide(3900)}`)),
  )
  const names = Array.from({ length: 12 }, (_, index) => `s${index}`)
  writeProject(workspace, names, id)
  const done = Array.from(
    { length: 1988 },
    (_, index) => `| ${index + 13} | old-${index}-${'x'.repeat(60)} | completed | none |\n`,
  )
  workspace.write('.ctx/plan.md', workspace.read('.ctx/plan.md') + done.join(''))
  const result = await newHive({ systemPrompt: wide(64_000) }).runProject({ ...at, parallel: 12 })

  expect(result).toMatchObject({ status: 'needs_input', project: { counts: { total: 2000 } } })
  // The others show as these are answered, and can be answered by their ids meanwhile.
  expect(result.questions.map((question) => question.id)).toEqual(['q1', 'q2', 'q3', 'q4'])
  await handle.signal('askUser', { questionId: 'q12', answer: 'Yes' })
  await hive.cancel(id)
  expect((await memo()).verdicts).toEqual([{ accepted: true, message: 'Answered q12.' }])
  await largestStored(id)
})

test.concurrent('research with the largest brief, a source of megabytes and replies as large', async () => {
  const questions = Array.from({ length: 60 }, (_, index) => `What powers tram ${index}? ${wide(1900)}`)
  const padded = (faithful) => (request) => `${wide(700_000)}\n${faithful(request)}`
  const researcher = scriptedResearcher({ [questions[0]]: 'tidal' })
  const { id, workspace, requests } = scenario((request) =>
    (kindOf(request) === 'plan' ? padded(researcher) : researcher)(request),
  )
  const filler = 'The keeper trimmed the lamp and slept. '.repeat(25)
  workspace.write('town.md', `The tram is powered by a tidal turbine.\n\n${`${filler}\n\n`.repeat(2200)}`)
  const brief = { goal: id, language: 'en', scope_items: [{ topic: 'tram', type: 'research', questions }] }
  const options = {
    id,
    out: join(workspace.root, 'out'),
    depth: 'executive',
    sources: [join(workspace.root, 'town.md')],
  }

  expect(await hive.research({ brief }, options)).toMatchObject({ status: 'complete' })
  expect(requests.map(kindOf)).toContain('task')
  expect(await largestStored(id)).toBeGreaterThan(300_000)
})

test('what is public is cut to fit, and its short texts stay whole', () => {
  const inbox = Array.from({ length: 5000 }, (_, call) => ({ call, text: wide(500) }))
  const fitted = fitForPublic({ head: 'a'.repeat(64), inbox })
  expect(Buffer.byteLength(json(fitted))).toBeLessThanOrEqual(MAX_PUBLIC_BYTES)
  expect(fitted).toMatchObject({
    head: 'a'.repeat(64),
    inbox: expect.arrayContaining([expect.objectContaining({ call: 0 })]),
  })
})
