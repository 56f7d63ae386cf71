// What the Temporal UI's timeline draws, which is each timer of a history with its summary. The model is scripted.
import { ask, calls, harness, shell, writePlan } from '../support/harness.js'

const { hive, newHive, scenario } = await harness()

async function timersOf({ handle }: ReturnType<typeof scenario>) {
  const { events } = await handle.fetchHistory()
  const cancelled = events.map((event) => event.timerCanceledEventAttributes?.timerId)
  return events.flatMap(({ timerStartedEventAttributes: timer, userMetadata }) =>
    timer
      ? {
          summary: JSON.parse(Buffer.from(userMetadata.summary.data).toString()),
          open: !cancelled.includes(timer.timerId),
        }
      : [],
  )
}

test.concurrent('a question and a review each show for as long as they wait', async () => {
  const run = scenario([
    calls(ask(`Which "one"?\n${'蜂'.repeat(500)}`)),
    calls(writePlan('Do it')),
    'Planned.',
    'Done.',
  ])
  await hive.planAndExecute('Go', run.at)
  expect(await timersOf(run)).toEqual([
    { summary: expect.stringMatching(/^Question q1: Which "one"\? 蜂+…$/), open: true },
  ])

  await hive.answer(run.id, 'That one')
  const { planHash } = await hive.resume(run.id)
  expect(await timersOf(run)).toMatchObject([
    { open: false },
    { summary: `Review plan ${planHash}`, open: true },
  ])

  await hive.review(run.id, { decision: 'approve' })
  await hive.resume(run.id)
  expect(await timersOf(run)).toMatchObject([{ open: false }, { open: false }])
})

test.concurrent('a parked run shows its cause', async () => {
  const run = scenario([calls(shell('true'))])
  await newHive({ maxTurns: 1 }).run('Go', run.at)
  expect(await timersOf(run)).toEqual([
    { summary: expect.stringMatching(/^Parked \(max_turns\): The agent main/), open: true },
  ])
})

test.concurrent('a run that never waits adds nothing to its history', async () => {
  const run = scenario([calls(shell('true')), 'Done.'])
  await hive.run('Go', run.at)
  const { events } = await run.handle.fetchHistory()
  expect(
    events.filter((event) => event.timerStartedEventAttributes ?? event.markerRecordedEventAttributes),
  ).toEqual([])
})
