// Real Temporal, sandbox and files. The outside agent and the model are scripted test doubles.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { calls, harness, until, writePlan } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { projectIn, sessionsOf } from '../support/project.js'
import { agentLog, scriptedAgent } from '../support/scripted-agent.js'

const SECRET = 'made-up-secret-value'
const { hive, scenario } = await harness({}, { AGENT_TOKEN: SECRET, PLAIN_NAME: 'another-made-up-value' })
const sandboxed = needs('bwrap').concurrent

async function start(executor: string, more = {}, script = []) {
  const made = scenario(script)
  const run = await hive.start({ kind: 'agentRun', ...made.at, task: 'Do the job.', executor, ...more })
  const file = (name: string) => join(made.workspace.root, name)
  return {
    ...made,
    run,
    file,
    log: async () => agentLog((await made.memo()).uid as string),
    read: (name: string) => readFileSync(file(name), 'utf8'),
    has: (name: string) => existsSync(file(name)),
  }
}

const isAlive = (pattern: string) => spawnSync('pgrep', ['-f', pattern]).status === 0
const ended = (response: object) => ({ response: { stopReason: 'end_turn', ...response } })

sandboxed('its messages, calls, plan and usage become steps and events', async () => {
  const entries = [{ content: 'Write a.txt', priority: 'high', status: 'completed' }]
  const { run, read, log, requests } = await start(
    scriptedAgent([
      [
        { update: { sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text: 'Hm.' } } },
        'I will ',
        'write it.',
        { run: 'echo a > a.txt; echo wrote' },
        { run: 'exit 3' },
        { update: { sessionUpdate: 'plan', entries } },
        {
          update: {
            sessionUpdate: 'usage_update',
            used: 1,
            size: 9,
            cost: { amount: 0.25, currency: 'USD' },
          },
        },
        'All done.',
        ended({ usage: { inputTokens: 100, outputTokens: 7, totalTokens: 107 } }),
      ],
    ]),
    { check: 'test -f a.txt' },
  )
  const result = await run.wait()
  expect(result).toMatchObject({ status: 'complete', verified: true, response: 'All done.' })
  expect(result.usage).toMatchObject({ inputTokens: 100, outputTokens: 7, cost: 0.25, reported: true })
  expect(result.tasks).toMatchObject([{ subject: 'Write a.txt', status: 'completed' }])
  expect([read('a.txt'), requests.length]).toEqual(['a\n', 0])
  expect((await run.steps()).map(({ text, calls }) => [text, calls[0]?.summary, calls[0]?.isError])).toEqual([
    ['I will write it.', 'execute: echo a > a.txt; echo wrote', false],
    ['', 'execute: exit 3', true],
    ['', 'plan: 1 of 1 task done', false],
    ['All done.', undefined, undefined],
  ])

  const events = []
  for await (const event of run.events()) events.push(event)
  const ofType = (type: string) => events.filter((event) => event.type === type)
  expect(ofType('tool_start').map(({ callId }) => callId)).toEqual(
    ofType('tool_end').map(({ callId }) => callId),
  )
  expect(ofType('tool_start')[0].input).toEqual({ command: 'echo a > a.txt; echo wrote' })
  expect(ofType('tool_end')[0].output).toBe('wrote\n')
  expect(ofType('usage').length).toBeGreaterThan(0)
  const { prompts, permissions } = await log()
  expect(permissions).toEqual(['once', 'once'])
  expect(prompts).toEqual([expect.stringMatching(/test -f a\.txt[^]*Do the job\.$/)])
})

sandboxed(
  'Waggle plans, and the agent that falsely says it is done is sent back to its session',
  async () => {
    const { run, log } = await start(
      scriptedAgent([['All tests pass.'], [{ run: 'touch real.txt' }, 'Now it does.']]),
      { kind: 'planAndExecute', yes: true, check: 'test -f real.txt || { echo no-such-file; exit 1; }' },
      [calls(writePlan('# Plan\n1. Make real.txt')), 'Planned.'],
    )
    expect(await run.wait()).toMatchObject({ verified: true, response: 'Now it does.' })
    const { prompts, opened } = await log()
    expect(opened).toEqual(['new', 'load'])
    expect(prompts[0]).toContain('1. Make real.txt')
    expect(prompts[1]).toMatch(/^A check failed[^]*no-such-file/)
  },
)

sandboxed('an agent that never does the work is not verified', async () => {
  const { run } = await start(scriptedAgent([]), { check: 'test -f real.txt' })
  expect(await run.wait()).toMatchObject({ verified: false, response: 'Done.' })
})

sandboxed(
  'an agent that cannot load gets a new session, with its instructions and what has happened',
  async () => {
    const { run, log } = await start(
      scriptedAgent(
        [
          [{ run: 'echo first-call' }, { exit: 9 }],
          [{ run: 'touch b' }, 'Finished.'],
        ],
        { loads: false },
      ),
      { check: 'test -f b' },
    )
    expect(await run.wait()).toMatchObject({ verified: true })
    const { prompts, opened } = await log()
    expect(opened).toEqual(['new', 'new'])
    expect(prompts[1]).toMatch(/test -f b[^]*Do the job\.[^]*echo first-call[^]*You were stopped/)
  },
)

sandboxed(
  'a call waits for approval, also with yes, and a denial does not pass for the end of the work',
  async () => {
    const { run, has, log } = await start(
      scriptedAgent([[{ run: 'touch one' }, { run: 'touch two' }], ['I was not allowed to.']]),
      { approveTools: ['shell'], yes: true },
    )
    expect((await run.wait()).pendingQuestion.questions[0].question).toContain('touch one')
    expect(has('one')).toBe(false)
    await run.answer('Approve')
    expect((await run.wait()).pendingQuestion.questions[0].question).toContain('touch two')
    await run.answer('Deny')
    expect(await run.wait()).toMatchObject({ status: 'complete', response: 'I was not allowed to.' })
    expect([has('one'), has('two')]).toEqual([true, false])
    expect(await log()).toMatchObject({
      permissions: ['once', 'no'],
      prompts: [expect.anything(), expect.stringContaining('did not approve')],
    })
  },
)

sandboxed('the reason for a denial, and a note, interrupt the agent', async () => {
  const { run, log, has, file } = await start(
    scriptedAgent([
      [{ run: 'rm -r src' }, { hangs: true }],
      [
        { unreported: 'touch waiting; until test -f go; do sleep 0.1; done' },
        { run: 'touch late' },
        { hangs: true },
      ],
      ['Understood.'],
    ]),
    { approveTools: ['shell'] },
  )
  await run.wait()
  await run.answer('No, keep src')
  await until(() => has('waiting'))
  await run.send('Stop there.')
  writeFileSync(file('go'), '')
  expect(await run.wait()).toMatchObject({ status: 'complete', response: 'Understood.' })
  const { prompts, opened } = await log()
  expect(prompts.slice(1)).toEqual([
    expect.stringContaining('keep src'),
    expect.stringContaining('Stop there.'),
  ])
  expect([opened, has('late')]).toEqual([['new'], false])
})

sandboxed('an agent that does not ask for a call that needs approval is stopped', async () => {
  const { run } = await start(scriptedAgent([[{ run: 'true', asks: false }, { hangs: true }]]), {
    approveTools: ['shell'],
  })
  expect((await run.wait()).interrupted).toMatchObject({
    reason: 'executor',
    message: expect.stringContaining('without approval'),
  })
  await run.cancel()
})

sandboxed('a silent agent is stopped, and goes on after a resume', async () => {
  const executor = scriptedAgent([[{ hangs: true }], ['Back again.']])
  const { run, log } = await start(executor, { commandTimeout: 15 })
  expect((await run.wait()).interrupted).toMatchObject({
    reason: 'executor',
    message: expect.stringContaining('sent nothing for 15 s'),
  })
  expect(isAlive(`^${executor.slice(4)}`)).toBe(false)
  await run.resume({ commandTimeout: 600 })
  expect(await run.wait()).toMatchObject({ status: 'complete', response: 'Back again.' })
  // No step was stored, so the session may never have had its instructions.
  expect((await log()).prompts[1]).toMatch(/You are run by Waggle[^]*You were stopped[^]*Do the job/)
})

sandboxed('a cancel ends all of its processes, and what it changed can be rewound', async () => {
  const marker = `sleep 1000.${Date.now()}`
  const { run, has } = await start(
    scriptedAgent([[{ unreported: `touch made; setsid ${marker} & ${marker}` }]]),
  )
  await until(() => has('made') && isAlive(`^${marker}`))
  await run.cancel()
  expect(isAlive(`^${marker}`)).toBe(false)
  expect(await run.rewind({ to: 0 })).toMatchObject({ status: 'complete', files: [{ path: 'made' }] })
  expect(has('made')).toBe(false)
})

sandboxed('an agent that is not logged in parks the run, and its credential is redacted', async () => {
  const { run } = await start(
    scriptedAgent([[{ run: 'echo $AGENT_TOKEN' }, `It is ${SECRET}`]], { needsVariable: 'AGENT_TOKEN' }),
  )
  expect((await run.wait()).interrupted).toMatchObject({
    reason: 'auth',
    message: expect.stringContaining('--executor-env'),
  })
  await run.resume({ executorEnv: ['AGENT_TOKEN'] })
  const result = await run.wait()
  expect(result).toMatchObject({ status: 'complete', response: expect.stringContaining('It is ') })
  expect(result.toolCalls[0].output.trim()).not.toBe('')
  expect(JSON.stringify(result)).not.toContain(SECRET)
})

for (const [name, executor, reason, words] of [
  ['is no ACP agent', 'acp:echo hello >&2; exit 7', 'executor', /exit code 7: hello/],
  ['speaks another version', scriptedAgent([], { version: 99 }), 'executor', /version 99/],
  [
    'gives a broken response',
    scriptedAgent(Array(9).fill([{ response: null }])),
    'executor',
    /no stopReason/,
  ],
  [
    'ends in silence after a failure',
    scriptedAgent(Array(3).fill([{ run: 'false' }])),
    'no_reply',
    /3 times/,
  ],
  ['never replies', scriptedAgent([[], [], []]), 'no_reply', /3 times in a row/],
  ['refuses', scriptedAgent([['No.', ended({ stopReason: 'refusal' })]]), 'filtered', /refused/],
  [
    'is always cut off',
    scriptedAgent(Array(3).fill(['Half', ended({ stopReason: 'max_tokens' })])),
    'no_reply',
    /before it had finished/,
  ],
] as const) {
  sandboxed(`an agent that ${name} parks the run, and another can take over`, async () => {
    const { run } = await start(executor)
    expect((await run.wait()).interrupted).toMatchObject({ reason, message: expect.stringMatching(words) })
    await run.resume({ executor: scriptedAgent([['Taken over.']]) })
    expect(await run.wait()).toMatchObject({ status: 'complete', response: 'Taken over.' })
  })
}

sandboxed('it is stopped at the limit of steps', async () => {
  const { run, has } = await start(scriptedAgent([[{ run: 'touch a' }, { run: 'touch b' }]]), { maxTurns: 1 })
  expect((await run.wait()).interrupted?.reason).toBe('max_turns')
  expect([has('a'), has('b')]).toEqual([true, false])
  await run.cancel()
})

sandboxed('a blocked host becomes a question', async () => {
  const { run, log } = await start(
    scriptedAgent([[{ run: 'curl -fsS https://blocked.invalid' }, { hangs: true }], ['Without it, then.']]),
  )
  expect((await run.wait()).pendingQuestion.questions[0].allowsHosts).toEqual(['blocked.invalid'])
  await run.answer('Deny')
  expect(await run.wait()).toMatchObject({ response: 'Without it, then.' })
  expect((await log()).prompts[1]).toContain('denied access to blocked.invalid')
})

sandboxed('a rewind goes to any of its steps, and a fork and a follow-up know what came before', async () => {
  const { run, read, has } = await start(
    scriptedAgent([], {
      byText: {
        'Make it three': [[{ run: 'echo 3 >> n' }, 'Forked.']],
        'Do the job': [
          [{ run: 'echo 1 > n' }, { run: 'echo 2 >> n' }, { unreported: 'touch quiet' }, 'Counted.'],
        ],
      },
    }),
  )
  await run.wait()
  expect((await run.diff()).files.map(({ path }) => path)).toEqual(['n', 'quiet'])
  const { fork } = await run.rewind({ to: 1, instruction: 'Make it three.' })
  expect(fork).toMatchObject({ status: 'complete', response: 'Forked.' })
  expect([read('n'), has('quiet')]).toEqual(['1\n3\n', false])

  const next = await hive.get(fork.runId).send('And again.')
  expect(await next.wait()).toMatchObject({ status: 'complete' })
  expect(read('n')).toBe('1\n3\n3\n')
})

sandboxed('the changes of an agent that does not wait are all rewound', async () => {
  const moves = ['a', 'b', 'c'].map((name) => ({ run: `echo ${name} > ${name}`, asks: false }))
  const { run, has } = await start(scriptedAgent([[...moves, 'Done.']]))
  await run.wait()
  await run.rewind({ to: 1 })
  expect([has('b'), has('c')]).toEqual([false, false])
  await run.rewind({ to: 0 })
  expect(has('a')).toBe(false)
})

sandboxed('what the user edits while a call waits for approval is not rewound', async () => {
  const { run, file, has } = await start(scriptedAgent([[{ run: 'touch its' }, 'Done.']]), {
    approveTools: ['shell'],
  })
  await run.wait()
  writeFileSync(file('mine'), 'mine')
  await run.answer('Approve')
  await run.wait()
  await run.rewind({ to: 0 })
  expect([has('mine'), has('its')]).toEqual([true, false])
})

sandboxed('an isolated run lands only what passes', async () => {
  const { run, has } = await start(
    scriptedAgent([
      [{ run: 'touch wrong' }, 'Done.'],
      [{ run: 'mv wrong right' }, 'Done.'],
    ]),
    {
      isolated: true,
      check: 'test -f right',
    },
  )
  expect(await run.wait()).toMatchObject({ verified: true })
  expect([has('wrong'), has('right')]).toEqual([false, true])
})

sandboxed("a project's sessions may have different executors", async () => {
  const project = projectIn(scenario, {
    own: { check: 'test -f own', turns: [calls({ name: '__shell__', input: { command: 'touch own' } })] },
    honest: { needs: '1', check: 'test -f honest' },
    liar: { needs: '1', check: 'test -f liar' },
  })
  project.edit('.ctx/sessions/phase-1/own/brief.md', '## Verify', '## Executor\nwaggle\n\n## Verify')
  const executor = scriptedAgent([], {
    byText: {
      'Build honest': [[{ run: 'test -f own && touch honest' }, 'Made it.']],
      'Build liar': [['Made it.'], [{ run: 'touch liar' }, 'Really made it.']],
    },
  })
  const result = await hive.runProject({ ...project.at, executor })
  expect(Object.values(sessionsOf(result)).map(({ status }) => status)).toEqual(Array(3).fill('completed'))
  expect(['own', 'honest', 'liar'].map(project.has)).toEqual([true, true, true])
  expect(project.report('liar')).toContain('Really made it.')
  expect(project.requests).toHaveLength(2)
})

sandboxed('parallel calls that wait for each other do not deadlock', async () => {
  const together = ['until test -f second; do sleep 0.1; done; touch first', 'touch second']
  const { run } = await start(scriptedAgent([[{ together }, 'Done.']]), { check: 'test -f first' })
  expect(await run.wait()).toMatchObject({
    verified: true,
    toolCalls: [{ isError: false }, { isError: false }],
  })
})

sandboxed('one process goes on through continue-as-new, an approval and a pause', async () => {
  const moves = [1, 2, 3, 4, 5, 6].map((number) => ({
    run: `echo ${number} >> n`,
    kind: number === 5 ? 'edit' : 'execute',
  }))
  const { run, read, log, handle } = await start(scriptedAgent([[...moves, 'Done.']]), {
    historyLimit: 20,
    approveTools: ['edit'],
  })
  expect((await run.wait()).status).toBe('needs_input')
  await handle.signal('pause')
  await run.answer('Approve')
  expect((await run.wait()).interrupted?.reason).toBe('paused')
  expect(read('n')).toBe('1\n2\n3\n4\n')
  await run.resume()
  expect(await run.wait()).toMatchObject({ status: 'complete' })
  expect([read('n'), (await log()).opened]).toEqual(['1\n2\n3\n4\n5\n6\n', ['new']])
  const { events } = await handle.fetchHistory()
  expect(events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId).toBeTruthy()
})

sandboxed('an agent that crashes after each call parks the run', async () => {
  const { run } = await start(scriptedAgent(Array(20).fill([{ run: 'true' }, { exit: 9 }])))
  const { interrupted, toolCalls } = await run.wait()
  expect(interrupted).toMatchObject({ reason: 'executor', message: expect.stringContaining('exit code 9') })
  expect(toolCalls.length).toBeLessThan(20)
  await run.cancel()
})

sandboxed('an agent that waits long for an approval is stopped, and the approval still holds', async () => {
  const call = { run: 'echo x >> ran' }
  const executor = scriptedAgent([[call], [call, 'Done.']])
  const { run, read } = await start(executor, { approveTools: ['shell'], commandTimeout: 15 })
  await run.wait()
  await until(() => !isAlive(`^${executor.slice(4)}`))
  await run.answer('Approve')
  expect(await run.wait()).toMatchObject({ status: 'complete' })
  expect(read('ran')).toBe('x\n')
})

sandboxed(
  'a denial counts though a later call fails, as opencode fails the other calls of that turn',
  async () => {
    const failed = {
      sessionUpdate: 'tool_call',
      toolCallId: 'other',
      title: 'Other',
      kind: 'edit',
      status: 'failed',
    }
    const { run } = await start(scriptedAgent([[{ run: 'true' }, { update: failed }], ['I was denied.']]), {
      approveTools: ['shell'],
    })
    await run.wait()
    await run.answer('Deny')
    expect(await run.wait()).toMatchObject({ response: 'I was denied.' })
  },
)

sandboxed("Waggle's own agent can take a fork of an outside agent's work", async () => {
  const { run, requests } = await start(
    scriptedAgent([[{ run: 'echo one' }, { run: 'echo two' }, 'Done.']]),
    {},
    ['Mine.'],
  )
  await run.wait()
  const { fork } = await run.rewind({ to: 1, instruction: 'Go on.', executor: 'waggle' })
  expect(fork).toMatchObject({ status: 'complete', response: 'Mine.' })
  expect(requests[0].tools).toContain('__shell__')
  expect([requests[0].body.includes('echo one'), requests[0].body.includes('echo two')]).toEqual([
    true,
    false,
  ])
})

sandboxed('what an agent changes just after a denial is in the diff', async () => {
  const { run } = await start(scriptedAgent([[{ run: 'true' }, { unreported: 'touch after' }, 'Done.']]), {
    approveTools: ['shell'],
  })
  await run.wait()
  await run.answer('Deny')
  await run.wait()
  expect((await run.diff()).files).toMatchObject([{ path: 'after' }])
})

sandboxed('a denied call that runs all the same parks the run', async () => {
  const { run } = await start(scriptedAgent([[{ run: 'true', defies: true }, 'Done.']]), {
    approveTools: ['shell'],
  })
  await run.wait()
  await run.answer('Deny')
  expect((await run.wait()).interrupted?.message).toContain('without approval')
  await run.cancel()
})

sandboxed("the user's edits while an agent cannot be started are not the run's", async () => {
  const link = join(scenario([]).workspace.root, 'agent.sh')
  const executor = scriptedAgent([
    [{ unreported: `mv ${link} ${link}.away` }, 'Done.'],
    [{ run: 'touch its' }, 'Done.'],
  ])
  writeFileSync(link, `#!/bin/sh\nexec ${executor.slice(4)}\n`, { mode: 0o755 })
  const { run, file } = await start(`acp:${link}`, { check: 'test -f its', sandbox: 'off' })
  expect((await run.wait()).interrupted?.reason).toBe('setup')
  writeFileSync(file('mine'), '')
  renameSync(`${link}.away`, link)
  await run.resume()
  await run.wait()
  expect((await run.diff()).files).toMatchObject([{ path: 'its' }])
})

sandboxed('a named variable is redacted whatever its name, and a reply of many chunks is whole', async () => {
  const { run } = await start(scriptedAgent([[{ run: 'echo $PLAIN_NAME' }, { chunks: 20_000 }]]), {
    executorEnv: ['PLAIN_NAME'],
  })
  const { toolCalls, response } = await run.wait()
  expect([toolCalls[0].output, response.length]).toEqual(['[PLAIN_NAME_SECRET hidden]\n', 20_000])
})

sandboxed('no part of a secret is left where a title is shortened', async () => {
  const call = { run: `true ${'x'.repeat(88)} another-made-up-value and more`, asks: false }
  const { run } = await start(scriptedAgent([[call, { hangs: true }]]), {
    executorEnv: ['PLAIN_NAME'],
    approveTools: ['shell'],
  })
  const { toolCalls, interrupted } = await run.wait()
  expect([toolCalls[0].summary, interrupted.message]).toEqual(
    Array(2).fill(expect.stringContaining('x [PLAIN_NAME')),
  )
  await run.cancel()
})
