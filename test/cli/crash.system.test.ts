import { cli, shell, until } from '../support/cli.js'

test.concurrent('after SIGKILL in a command, `resume` repeats no command and no model call', async () => {
  const { id, start, json, model, has, read } = await cli([
    shell('echo one >> log'),
    shell('echo two >> log; touch started; sleep 60'),
    shell('echo three >> log'),
    'Done.',
  ])
  const { child, ended } = start(['run', 'Count', '--no-plan', '--id', id])
  await until('the second command', () => has('started'))
  child.kill('SIGKILL')
  await ended

  expect(await json('resume', id)).toMatchObject({ code: 0, status: 'complete' })
  expect(await read('log')).toBe('one\ntwo\nthree\n')
  expect(model.requests.map(({ turn }) => turn)).toEqual([0, 1, 2, 3])
  expect(model.requests[2].last).toMatch(/unknown/)
})

test.concurrent('Ctrl-C pauses, a second one exits at once, and neither loses the run', async () => {
  const stalled = { text: 'Half a', stall: true }
  const { id, start, json, model } = await cli([stalled, stalled, 'Whole.'])

  const first = start(['run', 'Talk', '--no-plan', '--id', id])
  await until('the first request', () => model.requests.length === 1)
  first.child.kill('SIGINT')
  expect(await first.ended).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(new RegExp(`paused[^]*Next: waggle resume ${id}`)),
  })

  const second = start(['resume', id, '--json'])
  await until('the second request', () => model.requests.length === 2)
  second.child.kill('SIGINT')
  second.child.kill('SIGTERM')
  const { code, stdout } = await second.ended
  expect({ code, ...JSON.parse(stdout) }).toEqual({ code: 1, runId: id, status: 'interrupted' })

  expect(await json('resume', id)).toMatchObject({ code: 0, response: 'Whole.' })
})
