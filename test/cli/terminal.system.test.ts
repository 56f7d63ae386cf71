import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { shellWord } from '../../src/domain/text.js'
import { ask, cli, MAIN, shell, until, writePlan } from '../support/cli.js'
import { needs } from '../support/programs.js'

const withTmux = needs('tmux').concurrent

/** Runs the command in a tmux server of its own, for as long as `use` lasts. */
async function atTerminal({ root, env }, args, use) {
  const tmux = async (...words) =>
    (await promisify(execFile)('tmux', ['-u', '-S', join(root, '.tmux'), ...words], { env, cwd: root }))
      .stdout
  const command = [process.execPath, MAIN, ...args].map(shellWord).join(' ')
  const script = `sh -c 'echo $$ > .pid; exec "$@"' sh ${command}; echo "exit code $?"; read _`
  await tmux('-f', '/dev/null', 'new-session', '-d', '-x', '100', '-y', '120', 'sh', '-c', script)
  let screen = ''
  const sees = (text) =>
    until(text, async () => (screen = await tmux('capture-pane', '-p')).includes(text)).catch((error) => {
      throw new Error(`${error.message}, on this screen:\n${screen}`)
    })
  try {
    await use({
      sees,
      press: (...keys) => tmux('send-keys', ...keys),
      styled: () => tmux('capture-pane', '-p', '-e'),
    })
  } finally {
    await tmux('kill-server')
  }
}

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
  const { id, json, model, read } = place

  await atTerminal(place, ['run', 'Paint', '--id', id], async ({ sees }) => {
    await sees('Go ahead with this plan?')
    process.kill(Number(await read('.pid')), 'SIGKILL')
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
