import { call, calls, harness, resultsIn, shell } from '../support/harness.js'

const { hive, scenario } = await harness()

const textOf = (payload?: { data?: Uint8Array | null } | null): string =>
  JSON.parse(Buffer.from(payload?.data ?? []).toString())

async function timelineOf(script: Parameters<typeof scenario>[0]) {
  const run = scenario(script)
  expect((await hive.run('Work', run.at)).status).toBe('complete')
  const events = (await run.handle.fetchHistory()).events ?? []
  const rows = events
    .filter(({ activityTaskScheduledEventAttributes: scheduled }) =>
      /^call/.test(scheduled?.activityType?.name ?? ''),
    )
    .map(({ eventId, userMetadata }) => {
      const isOfRow = (event?: { scheduledEventId?: unknown } | null) =>
        `${event?.scheduledEventId}` === `${eventId}`
      return {
        summary: textOf(userMetadata?.summary),
        attempt: events.map((each) => each.activityTaskStartedEventAttributes).find(isOfRow)?.attempt,
        failure: events.map((each) => each.activityTaskFailedEventAttributes).find(isOfRow)?.failure,
      }
    })
  return { ...run, events, rows }
}

test.concurrent('a failed call is a failed activity, which runs once and stops nothing', async () => {
  const failing = 'echo ran >> log; echo broken; exit 3'
  const { rows, requests, workspace } = await timelineOf([
    calls(shell(failing), shell('echo fine'), call('__read__', { path: 'missing' })),
    'Done.',
  ])
  expect(rows.filter(({ failure }) => failure)).toMatchObject([
    {
      summary: `shell: ${failing}`,
      attempt: 1,
      failure: {
        message: 'broken\n[exit code 3]',
        applicationFailureInfo: { type: 'tool_failed', nonRetryable: true },
      },
    },
    { summary: 'read: missing', attempt: 1, failure: { message: expect.stringContaining('no such file') } },
  ])
  expect(workspace.read('log')).toBe('ran\n')
  expect(resultsIn(requests[1]).slice(0, 2)).toEqual(['broken\n[exit code 3]', 'fine\n'])
})

test.concurrent("a refused call is named in the next turn's summary, and in no later one", async () => {
  const { rows } = await timelineOf([
    calls(call('deploy'), call('TaskList'), call('TaskGet', { taskId: '7' })),
    calls(call('TaskList')),
    'Done.',
  ])
  expect(rows.map(({ summary }) => summary)).toEqual([
    'model: main, turn 1',
    'model: main, turn 2, after failed calls: deploy: {}; TaskGet: {"taskId":"7"}',
    'model: main, turn 3',
  ])
})

test.concurrent('a good call completes, and leaves no marker in the history', async () => {
  const { rows, events } = await timelineOf([calls(shell('true')), 'Done.'])
  expect(rows.map(({ failure }) => failure)).toEqual([undefined, undefined, undefined])
  expect(events.filter((event) => event.markerRecordedEventAttributes)).toEqual([])
})
