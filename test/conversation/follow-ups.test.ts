import { execSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { gate } from '../support/gate.js'
import {
  ask,
  call,
  calls,
  harness,
  PLAN_PATH,
  resultsIn,
  shell,
  until,
  writePlan,
} from '../support/harness.js'

const { hive, newHive, scenario } = await harness()

const said = ({ messages }) => messages.map(({ text }) => text).join('\n')
const finish = async (sending) => (await sending).wait()

test.concurrent('a follow-up has the whole conversation, the tasks and the same prompt', async () => {
  const { at, workspace, requests } = scenario([
    calls(call('TaskCreate', { subject: 'Write b', description: 'Later' }), shell('echo a > a.txt')),
    'Wrote a. Shall I also write b?',
    calls(shell('echo b > b.txt')),
    'Wrote b.',
    'Two files.',
  ])
  await hive.run('Write a', { ...at, maxTurns: 7 })

  const second = await finish(hive.get(at.id).send('yes'))
  expect(second).toMatchObject({ status: 'complete', response: 'Wrote b.', follows: at.id, task: 'yes' })
  expect(second.tasks).toMatchObject([{ subject: 'Write b', status: 'pending' }])
  expect(said(requests[2])).toMatch(/^Write a[^]*Shall I also write b\?[^]*yes$/)
  expect(requests[2].system).toBe(requests[0].system)
  expect(workspace.read('b.txt')).toBe('b\n')
  expect((await hive.diff(second.runId)).files.map(({ path }) => path)).toEqual(['b.txt'])

  // Any turn's handle, in any process, reaches the end of the conversation.
  const third = await newHive().continueRun(at.id, 'How many?')
  expect(third).toMatchObject({ response: 'Two files.', follows: second.runId })
  expect(said(requests[4])).toMatch(/Write a[^]*yes[^]*Wrote b\.[^]*How many\?$/)
})

test.concurrent('two texts sent at once start one follow-up, which reads both', async () => {
  const held = gate()
  const { at, requests } = scenario((request) =>
    request.turn === 0 ? 'Ready.' : held.holds(`Reply ${request.turn}`)(),
  )
  await hive.run('Begin', at)
  const handles = await Promise.all([hive.get(at.id).send('left'), newHive().get(at.id).send('right')])
  held.open()

  expect(handles[0].id).toBe(handles[1].id)
  expect(await handles[0].wait({ stay: true })).toMatchObject({ status: 'complete' })
  expect(
    said(requests.at(-1))
      .match(/left|right/g)
      ?.sort(),
  ).toEqual(['left', 'right'])
})

test.concurrent('a note during the first of two calls is read before the second runs', async () => {
  const { at, workspace, requests } = scenario([
    calls(shell('touch started; until test -e go; do sleep 0.05; done; echo first'), shell('touch second')),
    'Stopped.',
  ])
  const run = await hive.start({ kind: 'agentRun', task: 'Do two things', ...at })
  await until(() => workspace.has('started'))
  expect((await run.send('Not the second')).id).toBe(run.id)
  workspace.write('go', '')

  expect(await run.wait()).toMatchObject({ status: 'complete', response: 'Stopped.' })
  expect(workspace.has('second')).toBe(false)
  expect(resultsIn(requests[1])).toEqual(['first\n', expect.stringMatching(/^Not run: the user sent a note/)])
  expect(requests[1].last).toContain('Not the second')
  const messages = []
  for await (const event of run.events()) if (event.type === 'message') messages.push(event.text)
  expect(messages).toEqual(['Do two things', 'Not the second'])
})

test.concurrent('a note during the checks goes to the agent, and they run again after it', async () => {
  const { at, workspace, requests } = scenario(['Done.', calls(shell('rm ok')), 'Removed.', 'No.', 'No.'])
  workspace.write('ok', '')
  const check = 'touch checking; until test -e go -o "$(ls)" = checking; do sleep 0.05; done; test -e ok'
  const run = await hive.start({ kind: 'agentRun', task: 'Look', check, commandTimeout: 20, ...at })
  await until(() => workspace.has('checking'))
  await run.send('Remove ok')
  workspace.write('go', '')

  expect(await run.wait()).toMatchObject({ status: 'complete', verified: false })
  expect(requests[1].last).toContain('Remove ok')
})

test.concurrent('the executor gets every answer, note and revision, in order', async () => {
  const held = gate()
  const long = `Use Postgres. ${'x'.repeat(5000)} And pool it.`
  const { at, requests } = scenario([
    calls(ask('Which database?')),
    held.holds(calls(writePlan('# Plan\nNever written'))),
    calls(writePlan('# Plan\nUse Postgres')),
    'Planned.',
    calls(writePlan('# Plan\nUse SQLite')),
    'Revised.',
    'Done.',
    'It said SQLite.',
  ])
  const run = await hive.start({ kind: 'planAndExecute', task: 'Add storage', ...at })
  await run.wait()
  await run.send('MySQL')
  await until(() => requests.length === 2)
  await run.send(long)
  held.open()
  expect((await run.wait()).plan?.text).toContain('Postgres')
  await run.send('No, SQLite after all')
  expect((await run.wait()).plan?.text).toContain('SQLite')
  await run.review({ decision: 'approve', notes: 'Be quick' })
  await run.wait()
  expect(requests[6].last).toMatch(
    /Answer: MySQL[^]*Use Postgres[^]*And pool it[^]*SQLite after all[^]*Be quick/,
  )

  // The plan was in the executor's prompt, which a follow-up does not have.
  await finish(run.send('What did the plan say?'))
  expect(said(requests[7])).toMatch(/Add storage[^]*Done\.[^]*# Plan\nUse SQLite[^]*What did the plan say\?$/)
})

test.concurrent('a follow-up can be a plan, and both its agents know the conversation', async () => {
  const { at, workspace, requests } = scenario([
    'The code word is heron.',
    calls(shell('touch early'), writePlan('# Plan\nWrite the word')),
    'Planned.',
    calls(shell('echo heron > word')),
    'Written.',
  ])
  await hive.run('Pick a code word', at)
  const second = await hive.get(at.id).send('Save it', { plan: true })
  expect(await second.wait()).toMatchObject({ kind: 'planAndExecute', status: 'needs_input' })
  expect(workspace.has('early')).toBe(false)
  expect(requests[1].tools).toHaveLength(5)

  await second.review({ decision: 'approve' })
  expect(await second.wait()).toMatchObject({ status: 'complete', response: 'Written.' })
  expect(said(requests[1])).toMatch(/heron[^]*switched to plan mode[^]*Save it$/)
  expect(said(requests[3])).toMatch(/heron[^]*Save it/)
  expect(said(requests[3])).not.toContain('switched to plan mode')
})

test.concurrent('a follow-up to a rejected plan plans again, and may just answer', async () => {
  const { at, workspace, requests } = scenario([
    calls(writePlan('# Plan\nDelete all')),
    'Planned.',
    calls(shell('touch anyway')),
    'Because it was simplest.',
  ])
  await hive.planAndExecute('Tidy', { ...at, onPlan: () => ({ decision: 'reject' }) })

  expect(await hive.continueRun(at.id, 'Why that?')).toMatchObject({
    status: 'complete',
    response: 'Because it was simplest.',
    remarks: ['No plan was written, and nothing was changed.'],
  })
  expect(said(requests[2])).toMatch(/Planned\.[^]*rejected that plan[^]*Why that\?$/)
  expect(workspace.has('anyway')).toBe(false)
})

test.concurrent(
  "a follow-up to a plan run stays read-only and keeps the user's edit, until told to work",
  async () => {
    const { at, workspace, requests } = scenario([
      calls(writePlan('# Plan\nOne')),
      'Planned.',
      'It is short.',
      'Done.',
    ])
    await hive.run('Plan it', { ...at, mode: 'plan' })
    workspace.write(PLAN_PATH, '# Plan\nMy own edit')

    await hive.continueRun(at.id, 'Is it long?')
    expect(requests[2].tools).toHaveLength(5)
    expect(workspace.read(PLAN_PATH)).toBe('# Plan\nMy own edit')
    await hive.continueRun(at.id, 'Go', { plan: false })
    expect(requests[3].system).toContain('My own edit')
    expect(said(requests[3])).toContain('Plan mode is over')
  },
)

test.concurrent(
  'a cancel stops the command at once, and the follow-up knows what it printed and an unread note',
  async () => {
    const { at, workspace, requests } = scenario([
      calls(
        call('TaskCreate', { subject: 'Later' }),
        shell('echo halfway; touch started; until test -e go; do sleep 0.02; done; touch late'),
        shell('touch never'),
      ),
      calls(shell('touch go; sleep 0.3')),
      'Fine.',
    ])
    const run = await hive.start({ kind: 'agentRun', task: 'Work', ...at })
    await until(() => workspace.has('started'))
    await run.send('Mind the tests')
    await run.cancel()
    const ends = []
    for await (const event of run.events())
      if (event.type === 'tool_end') ends.push([event.name, event.isError])
    expect(ends).toEqual([
      ['TaskCreate', false],
      ['__shell__', true],
    ])

    expect(await finish(run.send('Do it another way'))).toMatchObject({ status: 'complete' })
    expect(said(requests[1])).toMatch(/halfway[^]*Mind the tests[^]*stopped you[^]*another way$/)
    expect([workspace.has('late'), workspace.has('never')]).toEqual([false, false])
  },
)

test.concurrent(
  'checks carry over: they rerun after a change or a failure, and not for a question',
  async () => {
    const { at, workspace } = scenario([
      calls(shell('touch ok')),
      'Done.',
      'Just an answer.',
      calls(shell('rm ok')),
      ...Array(7).fill('All fine.'),
    ])
    expect(await hive.run('Make it pass', { ...at, check: 'test -e ok' })).toMatchObject({ verified: true })
    expect(await hive.continueRun(at.id, 'Why?')).toMatchObject({
      verified: undefined,
      remarks: ['Nothing was checked.'],
    })
    expect(await hive.continueRun(at.id, 'Break it')).toMatchObject({ verified: false })
    const conversation = await newHive().openConversation({ workspace: workspace.root, runId: at.id })
    await finish(conversation.send('Why is that?', { plan: true }))
    await conversation.close()
    expect(await hive.continueRun(at.id, 'Mend it', { plan: false })).toMatchObject({ verified: false })
    expect(workspace.has('ok')).toBe(false)
  },
)

test.concurrent("a plan's check holds for follow-ups until it has passed", async () => {
  const { at } = scenario([
    calls(writePlan('# Plan\n## Verify\n```sh\ntest -e ok\n```')),
    ...Array(4).fill('Done.'),
    calls(shell('touch ok')),
    'Now done.',
    calls(shell('mv ok renamed')),
    'Renamed.',
  ])
  expect(await hive.planAndExecute('Make ok', { ...at, yes: true })).toMatchObject({ verified: false })
  expect(await hive.continueRun(at.id, 'Try again')).toMatchObject({ verified: true })
  expect(await hive.continueRun(at.id, 'Rename it')).toMatchObject({
    response: 'Renamed.',
    verified: undefined,
  })
})

test.concurrent('a follow-up keeps the settings that a resume changed, and not `yes`', async () => {
  const { at } = scenario([calls(shell('true')), 'Done.', calls(shell('true')), calls(ask('Sure?'))])
  await hive.run('Work', { ...at, maxTurns: 1, yes: true })
  await hive.resume(at.id, { maxTurns: 2 })
  expect(await hive.continueRun(at.id, 'More')).toMatchObject({ status: 'needs_input' })
})

test.concurrent('the next turn is told of a rewind of any earlier turn', async () => {
  const { at, requests } = scenario([calls(shell('touch a.txt')), 'Made a.', 'Hello.', 'I see.'])
  await hive.run('Make a', at)
  await hive.continueRun(at.id, 'Say hello')
  await hive.rewind(at.id, { to: 0 })
  await hive.continueRun(at.id, 'Look again')
  expect(said(requests[3])).toMatch(/Hello\.[^]*"Make a", by a rewind[^]*a\.txt[^]*Look again$/)
})

test.concurrent(
  'turns that are taken back leave the files and the conversation, until that is undone',
  async () => {
    const write = (name: string) => [calls(shell(`touch ${name}`)), `Made ${name}.`]
    const { workspace, requests } = scenario([...write('one'), ...write('two'), ...write('three'), 'Fine.'])
    const conversation = await newHive().openConversation({ workspace: workspace.root })
    const turns = []
    for (const name of ['one', 'two', 'three']) turns.push(await finish(conversation.send(`Make ${name}`)))

    expect(await conversation.rewindTurn()).toMatchObject({ task: 'Make three', files: [{ path: 'three' }] })
    expect(await conversation.rewindTurn()).toMatchObject({ task: 'Make two' })
    expect(['one', 'two', 'three'].map((name) => workspace.has(name))).toEqual([true, false, false])
    await hive.undoRewind(turns[1].runId)

    await finish(conversation.send('Carry on'))
    expect(said(requests[6])).toMatch(/Made one[^]*Made two[^]*Carry on$/)
    expect(said(requests[6])).not.toContain('three')
    expect((await conversation.turns()).map(({ task }) => task)).toEqual(['Make one', 'Make two', 'Carry on'])
    expect(await conversation.turns({ withTakenBack: true })).toHaveLength(4)
    await conversation.close()
  },
)

test.concurrent('bad text, an unknown option and a plan for a run at work are refused', async () => {
  const held = gate()
  const { at, requests } = scenario([held.holds('Done.')])
  const run = await hive.start({ kind: 'agentRun', task: 'Work', ...at })
  await until(() => requests.length === 1)

  await expect(run.send(' ')).rejects.toMatchObject({ code: 'invalid_input' })
  await expect(run.send('Hi', { mode: 'plan' })).rejects.toThrow('no option "mode"')
  await expect(run.send('Hi', { plan: true })).rejects.toMatchObject({ code: 'conflict' })
  await expect(hive.get('no-such-run').send('Hi')).rejects.toMatchObject({ code: 'not_found' })
  held.open()
  expect(await run.wait()).toMatchObject({ response: 'Done.' })
  expect(requests).toHaveLength(1)
})

test.concurrent('a note to a paused run is read before the call that was next', async () => {
  const held = gate()
  const { at, workspace, requests, handle } = scenario([
    held.holds(calls(shell('touch deleted'))),
    'Left it.',
  ])
  const run = await hive.start({ kind: 'agentRun', task: 'Work', ...at })
  await until(() => requests.length === 1)
  await handle.signal('pause')
  held.open()
  for await (const event of run.events()) if (event.type === 'model_end') break
  await until(async () => !(await handle.describe()).raw.pendingWorkflowTask)

  expect(await finish(run.send('Do not'))).toMatchObject({ response: 'Left it.' })
  expect(workspace.has('deleted')).toBe(false)
})

test.concurrent("a review that was stopped comes back with the user's edit", async () => {
  const { at, workspace } = scenario([calls(writePlan('# Plan\nTheirs')), 'Planned.', 'It is ready.'])
  await hive.planAndExecute('Go', at)
  workspace.write(PLAN_PATH, '# Plan\nMine')
  await hive.cancel(at.id)
  expect(await hive.continueRun(at.id, 'Go on')).toMatchObject({
    status: 'needs_input',
    plan: { text: '# Plan\nMine' },
  })
})

test.concurrent('a conversationId keeps an isolated run isolated', async () => {
  const { at } = scenario([calls(shell('touch a')), 'Made a.', calls(shell('touch b')), 'Made b.'])
  await hive.run('Make a', { ...at, isolated: true })
  expect(await hive.run('Make b', { conversationId: at.id })).toMatchObject({ isolated: true, landed: true })
})

const onLinux = process.platform === 'linux' ? test.concurrent : test.skip

onLinux(
  "plan mode's git runs in a sandbox while an earlier turn's process could change its settings",
  async () => {
    const status = calls(shell('git status --short'))
    const { workspace, requests } = scenario([
      ...[status, 'Clean.'],
      ...[calls(call('__shell__', { command: 'sleep 300', background: true })), 'Started.'],
      ...[status, 'One file.'],
    ])
    // The sandbox hides the folder above the workspace, so only a git outside it finds this list.
    const ignored = `${workspace.root}.ignore`
    writeFileSync(ignored, 'a.txt')
    workspace.write('a.txt', '')
    execSync(`git init -q && git config core.excludesFile ${ignored}`, { cwd: workspace.root })
    const conversation = await newHive().openConversation({ workspace: workspace.root })
    for (const plan of [true, false, true]) await finish(conversation.send('Go', { plan }))
    await conversation.close()
    expect([resultsIn(requests[1]), resultsIn(requests[5])]).toEqual([['(no output)'], ['?? a.txt\n']])
  },
)
