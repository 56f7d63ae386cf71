// The example runs as a user runs it. Its model is scripted.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { promisify } from 'node:util'
import { ask, cli, shell, until, writePlan } from '../support/cli.js'

test("a user's workflow starts a plan-and-execute run, which a person answers and approves", async () => {
  const { root, env, model, json, waggle, read, write } = await cli([
    ask({ question: 'Which language?' }),
    writePlan('1. Replace Hello with Bonjour'),
    'The plan is ready.',
    shell('sed -i s/Hello/Bonjour/ greeting.txt'),
    'Translated.',
  ])
  await write('greeting.txt', 'Hello\n')
  const example = promisify(execFile)(
    process.execPath,
    ['examples/child-workflow/main.js', root, 'Translate'],
    { env },
  )
  try {
    const [firstLines] = await Promise.race([once(example.child.stdout, 'data'), example])
    const [, id] = /waggle answer (\S+)/.exec(firstLines)

    await until('the question', async () => model.requests.length > 0 && (await json('show', id)).questions)
    expect(await waggle('answer', id, 'French')).toMatchObject({ code: 0 })
    await until('the plan', async () => model.requests.length > 2 && (await json('show', id)).planHash)
    expect(await read('greeting.txt')).toBe('Hello\n')
    expect(await waggle('approve', id)).toMatchObject({ code: 0 })

    expect((await example).stdout).toContain('Resolved: Translated.')
    expect(model.requests[1].last).toContain('Answer: French')
    expect(await read('greeting.txt')).toBe('Bonjour\n')
  } finally {
    example.child.kill('SIGKILL')
  }
})
