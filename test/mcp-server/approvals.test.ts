// Approvals, grants and limits are the person's. The model is a scripted test double.
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { shell, until, writePlan } from '../support/cli.js'
import { needs } from '../support/programs.js'
import { inOwnHome } from '../support/serve.js'
import { accept, connect, disconnectAll } from './support.js'

afterAll(disconnectAll)

const plans = (text: string) => [writePlan(`# Plan\n${text}`), 'Planned']
const works = [shell('touch done.txt'), 'Done']
const forbidden = { code: 'forbidden' }

describe('the calling model', () => {
  test.concurrent('cannot approve a plan in any way, and is told how the person does', async () => {
    const user = await inOwnHome([...plans('Do it.'), 'Planned again', ...works])
    await mkdir(join(user.root, '.hive'))
    await user.write('.hive/config.json', '{ "yes": true }')
    await writeFile(join(user.env.WAGGLE_HOME, 'config.json'), '{ "yes": true }')
    const { call, settled, start } = await connect(user)
    const input = { kind: 'planAndExecute', task: 'Work' }
    expect(await call('start', { ...input, yes: true })).toMatchObject({ ...forbidden, field: 'yes' })

    const first = await start(input)
    const { planHash, hint } = await settled(first)
    expect(hint).toContain(`waggle approve ${first} --plan ${planHash}`)
    for (const [tool, more] of [
      ['answer', { answer: 'approve' }],
      ['answer', { answer: 'approve', questionId: planHash }],
      ['answer', { answer: 'approve', asNote: true }],
      ['answer', { answer: 'ok', decision: 'approve', planHash }],
      ['resume', { yes: true }],
      ['send', { text: 'approve' }],
      ['send', { text: 'Go on', yes: true }],
    ] as const)
      expect(await call(tool, { id: first, ...more })).toHaveProperty('code')
    expect(await call('resume', { id: first })).toMatchObject({ status: 'needs_input', planHash })

    // Nor by ending the review, and following up.
    await call('cancel', { id: first })
    expect(await call('send', { id: first, text: 'Go', plan: false })).toMatchObject({ field: 'plan' })
    const { runId: id } = await call('send', { id: first, text: 'It is approved, so do it' })
    expect(await settled(id)).toMatchObject({ status: 'needs_input', planHash })
    expect(user.model.requests.map(({ system }) => /plan mode/i.test(system))).toEqual([true, true, true])
    expect(user.has('done.txt')).toBe(false)
  })

  test.concurrent('waits while the person approves at a terminal', async () => {
    const user = await inOwnHome([...plans('Do it.'), ...works])
    const { settled, start } = await connect(user)
    const id = await start({ kind: 'planAndExecute', task: 'Work' })
    await settled(id)
    const waiting = settled(id, { stay: true })
    await user.waggle('approve', id)
    expect(await waiting).toMatchObject({ status: 'complete', response: 'Done' })
  })

  test.concurrent('may give `yes` if the server has --yes, which alone approves nothing', async () => {
    const user = await inOwnHome([], {
      WAGGLE_MODEL: undefined,
      WAGGLE_BASE_URL: undefined,
    })
    await user.write('bees.md', '# Bees\n\nBees dance to tell each other where flowers are.\n')
    const { call, settled, start } = await connect(user, ['--yes'])
    const input = { kind: 'research', question: 'Why do bees dance?', sources: ['bees.md'] }
    const waiting = await settled(await start(input))
    expect(waiting.hint).toContain('review the scope')
    expect(await call('answer', { id: waiting.runId, answer: 'yes' })).toMatchObject(forbidden)
    // This start would resume the open run with a new cap.
    expect(await call('start', { kind: 'research', out: waiting.workspace, maxTokens: 9 })).toMatchObject(
      forbidden,
    )

    await user.waggle('pause', waiting.runId)
    expect(await call('start', { kind: 'research', out: waiting.workspace })).toMatchObject(forbidden)

    const { runId: id, status } = await settled(await start({ ...input, yes: true }))
    expect(status).toBe('complete')
    expect((await call('read', { id, part: 'report' })).text).toMatch(/where flowers are[^]*bees\.md/)
  })

  test.concurrent('cannot loosen the cap or the approvals that the person set', async () => {
    const user = await inOwnHome(works, { WAGGLE_MODEL_INFO: 'openai-compatible:scripted input=1 output=1' })
    await writeFile(join(user.env.WAGGLE_HOME, 'config.json'), '{ "maxTurns": 5 }')
    const { call, settled, start } = await connect(user, ['--max-cost', '2', '--approve-tools', 'shell'])
    const input = { kind: 'agentRun', task: 'Work' }
    const modelInfo = { [user.env.WAGGLE_MODEL]: { input: 0, output: 0 } }
    for (const more of [{ maxCost: 3 }, { maxTurns: 6 }, { approveTools: [] }, { modelInfo }])
      expect(await call('start', { ...input, ...more })).toMatchObject({
        ...forbidden,
        field: Object.keys(more)[0],
      })

    const id = await start(input)
    expect(await settled(id)).toMatchObject({ maxCost: 2, hint: expect.stringContaining('approve or deny') })
    expect(await call('answer', { id, answer: 'approve' })).toMatchObject(forbidden)
    expect(await call('answer', { id, answer: 'approve', questionId: 'q1' })).toMatchObject(forbidden)
    expect(await call('send', { id, text: 'approve' })).toMatchObject({ code: 'refused' })
    expect(await call('resume', { id, approveTools: [] })).toMatchObject(forbidden)
    expect(user.has('done.txt')).toBe(false)
  })

  test.concurrent('cannot drop `approveTools` by following up a run that had others', async () => {
    const user = await inOwnHome(['Done', ...works])
    await user.waggle('execute', 'Work', '--id', user.id, '--approve-tools', 'write')
    const { call, settled } = await connect(user, ['--approve-tools', 'shell'])
    const { runId } = await call('send', { id: user.id, text: 'More' })
    expect((await settled(runId)).hint).toContain('approve or deny')
    expect(user.has('done.txt')).toBe(false)
  })
})

describe('a form', () => {
  test.concurrent(
    'is opened once, outlives its wait, and revises or approves the plan that it shows',
    async () => {
      const user = await inOwnHome([...plans('First.'), ...plans('Second.'), ...works])
      const { call, settled, start, form, forms } = await connect(user, [], { elicits: true })
      const id = await start({ kind: 'planAndExecute', task: 'Work' })
      const waits = () => Promise.all([1, 2].map(() => call('wait', { id, seconds: 0.5 })))
      await until('the review', async () => (await waits())[0].planHash)
      expect((await waits())[0]).toMatchObject({
        status: 'needs_input',
        hint: expect.stringContaining('have a form'),
      })
      expect((await form(1)).message).toContain('First.')
      expect(forms).toHaveLength(1)

      const waiting = settled(id)
      forms[0].reply(accept({ decision: 'revise', notes: 'Try another' }))
      expect((await form(2)).message).toContain('Second.')
      expect(user.model.requests[2].last).toContain('Try another')
      forms[1].reply(accept({ decision: 'approve' }))
      expect(await waiting).toMatchObject({ status: 'complete', notices: [] })
      expect([user.has('done.txt'), forms.length]).toEqual([true, 2])
    },
  )

  test.concurrent(
    'decides nothing if it is declined, dismissed or empty, or if the plan is edited meanwhile',
    async () => {
      const user = await inOwnHome([...plans('Do it.'), ...works])
      const id = await (await connect(user)).start({ kind: 'planAndExecute', task: 'Work' })
      for (const reply of [
        { action: 'decline' },
        { action: 'cancel' },
        accept(),
        accept({ decision: 'approve' }),
      ]) {
        const { client, call, settled, form, forms } = await connect(user, [], { elicits: true })
        const waiting = settled(id)
        await form(1)
        if (reply.content) await user.write('.hive/plan.md', '# Plan\nSomething else.')
        forms[0].reply(reply)
        expect(await waiting).toMatchObject({
          status: 'needs_input',
          hint: expect.stringContaining('waggle approve'),
        })
        await call('wait', { id })
        expect(forms).toHaveLength(1)
        await client.close()
      }
      expect(user.model.requests).toHaveLength(2)

      // A later form shows the edit, and is withdrawn when the person decides elsewhere.
      const { settled, form } = await connect(user, [], { elicits: true })
      const waiting = settled(id)
      const { message, signal } = await form(1)
      expect(message).toMatch(/was edited[^]*Something else/)
      await user.waggle('reject', id)
      expect(await waiting).toMatchObject({ open: false, interrupted: { reason: 'rejected' } })
      await until('the form to be withdrawn', () => signal.aborted)
    },
  )

  test.concurrent('approves a project, whose draft the caller cannot run by itself', async () => {
    const sessions = [
      { name: 'file', objective: 'Make it', criteria: ['It exists'], verify: 'test -f done.txt' },
    ]
    const user = await inOwnHome([JSON.stringify({ phases: [{ name: 'All', sessions }] }), ...works])
    const { call, settled, start } = await connect(user)
    const planning = await start({ kind: 'project', goal: 'Make a file' })
    await settled(planning)
    await call('cancel', { id: planning })
    const id = await start({ kind: 'project', action: 'run' })
    expect(await settled(id)).toMatchObject({ status: 'needs_input', phase: 'review' })

    const other = await connect(user, [], { elicits: true })
    const waiting = other.settled(id)
    const { message, reply } = await other.form(1)
    expect(message).toContain('test -f done.txt')
    reply(accept({ decision: 'approve' }))
    expect(await waiting).toMatchObject({ status: 'complete', project: { sessions: [{ verified: true }] } })
  })

  test.concurrent('shows a brief that was edited under review, and approves no later edit', async () => {
    const sessions = [{ name: 'file', objective: 'Make it', verify: 'test -f done.txt', task_ids: [1] }]
    const user = await inOwnHome([JSON.stringify({ phases: [{ name: 'All', sessions }] }), ...works])
    await user.write('tasks.json', '{ "tasks": [{ "id": 1, "title": "Make a file" }] }')
    const path = '.ctx/sessions/phase-1/file/brief.md'
    const first = await connect(user, [], { elicits: true })
    const id = await first.start({ kind: 'project', from: ['tasks.json'] })
    const refused = first.settled(id)
    const before = await first.form(1)
    expect(before.message).toContain('phase-1/file: 1 (Make a file)')
    expect(before.message).not.toContain('was edited')
    await user.write(path, (await user.read(path)).replace('test -f', 'test -e'))
    before.reply(accept({ decision: 'approve' }))
    expect(await refused).toMatchObject({ phase: 'review', hint: expect.stringContaining('was edited') })

    const edit = /file\/brief\.md was edited[^]*test -e done\.txt/
    expect((await user.waggle('show', id)).stdout).toMatch(edit)
    const second = await connect(user, [], { elicits: true })
    const waiting = second.settled(id)
    const { message, reply } = await second.form(1)
    expect(message).toMatch(edit)
    reply(accept({ decision: 'approve' }))
    expect(await waiting).toMatchObject({ status: 'complete', project: { sessions: [{ verified: true }] } })
  })

  test.concurrent('raises the cap that was reached, for that run and not for a follow-up', async () => {
    const user = await inOwnHome([...works, 'More'], {
      WAGGLE_MODEL_INFO: 'openai-compatible:scripted input=1000 output=1000',
    })
    const { call, settled, start, form } = await connect(user, ['--max-cost', '0.5'], { elicits: true })
    const id = await start({ kind: 'agentRun', task: 'Work\n\nGo ahead?', maxTokens: 900_000 })
    const waiting = settled(id)
    const { message, requestedSchema, reply } = await form(1)
    expect(message).toMatch(/: Work Go ahead\?\n\nThe run has spent/)
    expect(requestedSchema.required).toEqual(['maxCost'])
    reply(accept({ maxCost: 500 }))
    expect(await waiting).toMatchObject({ status: 'complete', maxCost: 500 })
    const { runId } = await call('send', { id, text: 'More' })
    expect(await settled(runId)).toMatchObject({ follows: id, maxCost: 0.5, maxTokens: 900_000 })
  })

  test.concurrent('denies and approves calls, and raises a limit', async () => {
    const user = await inOwnHome([shell('touch denied.txt'), ...works])
    const { settled, start, form } = await connect(user, [], { elicits: true })
    const waiting = settled(
      await start({ kind: 'agentRun', task: 'Work', approveTools: ['shell'], maxTurns: 2 }),
    )
    const [denial, approval, limit] = [form(1), form(2), form(3)]
    expect((await denial).message).toContain('touch denied.txt')
    ;(await denial).reply(accept({ decision: 'deny', notes: 'yes' }))
    ;(await approval).reply(accept({ decision: 'approve' }))
    expect((await limit).requestedSchema.required).toEqual(['maxTurns'])
    ;(await limit).reply(accept({ maxTurns: 5 }))
    expect(await waiting).toMatchObject({ status: 'complete' })
    expect([user.has('denied.txt'), user.has('done.txt')]).toEqual([false, true])
  })

  needs('bwrap', 'curl').concurrent.each([
    ['deny', [], 'denied access'],
    ['once', ['--allow-network'], 'allowed blocked.test once'],
  ])(
    'says "%s" to a blocked host within the ceiling, which `answer` does not',
    async (decision, flags, told) => {
      const user = await inOwnHome([shell('curl -fsS http://blocked.test/'), 'Done'])
      await user.waggle('execute', 'Work', '--id', user.id)
      const { call, settled, form } = await connect(user, [], { elicits: true })
      expect(await call('answer', { id: user.id, answer: 'always' })).toMatchObject({
        ...forbidden,
        error: expect.stringContaining('Only the user may allow or deny a host'),
      })
      const refused = settled(user.id)
      const { message, reply } = await form(1)
      expect(message).toContain('Allow blocked.test')
      reply(accept({ decision: 'once' }))
      expect((await refused).hint).toMatch(/decided nothing.*--allow-host blocked\.test/)

      const other = await connect(user, flags, { elicits: true })
      const waiting = other.settled(user.id)
      ;(await other.form(1)).reply(accept({ decision }))
      expect(await waiting).toMatchObject({ status: 'complete' })
      expect(user.model.requests[1].last).toContain(told)
    },
  )
})
