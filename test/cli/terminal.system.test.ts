import { ask, cli, shell, until, writePlan } from '../support/cli.js'
import { atTerminal, withTmux } from '../support/terminal.js'

withTmux('in tmux: a signal dismisses one menu, the next is answered, and the plan is edited', async () => {
  const question = (text) => ask({ question: text, options: ['Redis', 'Memory'] })
  const script = [
    question('Which store?'),
    question('And for tests?'),
    shell('echo Keep 500 entries > /.hive/plan.md; until [ -e pressed ]; do sleep 0.1; done'),
    'Planned.',
    shell('echo streaming-$((6 * 7)); until [ -e go ]; do sleep 0.1; done'),
    'All done.',
  ]
  const place = await cli(script, { VISUAL: `perl -pi -e 's/500/900/'` })
  const { id, waggle, model, write } = place

  await atTerminal(place, ['run', 'Add a cache', '--id', id], async ({ sees, press }) => {
    await sees('Something else')
    expect((await waggle('answer', id, 'Postgres')).code).toBe(0)
    await sees('This prompt was closed')
    await sees('And for tests?')
    await press('Up', 'Enter')
    await sees('Your answer')
    await press('A fake', 'Enter')
    await until('the answer', () => model.requests.length > 2)
    // A stray Enter while the agent works must not approve the plan.
    await press('Enter')
    await write('pressed', '')
    await sees('Go ahead with this plan?')
    await press('Down', 'Enter')
    await sees('Keep 900 entries')
    await press('Enter')
    await sees('streaming-42')
    await write('go', '')
    await sees('exit code 0')
  })
  expect(model.requests[1].last).toContain('Answer: Postgres')
  expect(model.requests[2].last).toContain('Answer: A fake')
  expect(model.requests[4].body).toContain('Keep 900 entries')
})

withTmux('in tmux: when the client dies at the approval prompt, the same plan still waits', async () => {
  const place = await cli([writePlan('Paint it blue'), 'Planned.'])
  const { id, json, model } = place

  await atTerminal(place, ['run', 'Paint', '--id', id], async ({ sees, kill }) => {
    await sees('Go ahead with this plan?')
    await kill('SIGKILL')
    await sees('exit code 137')
  })
  await atTerminal(place, ['resume'], async ({ sees, press }) => {
    await sees('Go ahead with this plan?')
    await sees('Paint it blue')
    await press('C-c')
    await sees(`Next: waggle approve ${id}`)
    await sees('exit code 3')
  })
  expect(await json('reject', id)).toMatchObject({ code: 0, interrupted: { reason: 'rejected' } })
  expect(model.requests).toHaveLength(2)
})

withTmux('in tmux: reasoning streams dimmed', async () => {
  const events = [{ choices: [{ delta: { reasoning_content: 'Weighing the options' } }] }]
  const place = await cli([{ events, stall: true }], { NO_COLOR: undefined })

  await atTerminal(place, ['plan', 'Paint', '--id', place.id], async ({ sees, styled }) => {
    await sees('Weighing the options')
    await until('dimmed text', async () => (await styled()).includes('\x1b[2mWeighing the options'))
  })
  await place.waggle('cancel', place.id)
})

withTmux('in tmux: what a command changed shows as a diff, before the next step', async () => {
  const place = await cli([shell('sed -i s/red/blue/ colour.txt'), shell('echo next'), 'Painted.'])
  await place.write('colour.txt', 'red\n')

  await atTerminal(place, ['run', 'Paint', '--no-plan', '--id', place.id], async ({ sees }) => {
    expect(await sees('exit code 0')).toMatch(/colour\.txt \+1 -1\n.*\n {2}-red\n {2}\+blue\n▸ .*echo next/)
  })
})
