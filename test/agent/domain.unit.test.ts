import fc from 'fast-check'
import type { Message, ReplyPart } from '../../src/domain/agent/messages.js'
import { buildRequest } from '../../src/domain/agent/request.js'
import { applyTaskCall, describeTasks, type Task, type TaskCall } from '../../src/domain/agent/tasks.js'
import { describePending, nothingPending, judgeAnswer, judgeReview } from '../../src/domain/run/pending.js'

describe('the request builder', () => {
  const messagesFor = (transcript: Message[], model = 'a') =>
    buildRequest({ system: '', tools: [] }, transcript, model).messages
  const reply = (...parts: ReplyPart[]): Message => ({ role: 'assistant', model: 'a', parts })
  const call = (id: string): ReplyPart => ({ type: 'tool-call', id, name: 'tool', input: {} })
  const result = (callId: string, text = 'ok'): Message => ({
    role: 'tool',
    callId,
    name: 'tool',
    text,
    isError: false,
  })

  test('sends no empty block', () => {
    const blank: ReplyPart = { type: 'text', text: ' \n' }
    const transcript = [
      reply(blank, call('c')),
      result('c', ''),
      reply(blank),
      { role: 'user', text: '' } as const,
    ]
    expect(messagesFor(transcript)).toEqual([reply(call('c')), result('c', '(no output)')])
  })

  test('gives signed thinking back unchanged, and only to the model that made it', () => {
    const providerData = { a: { signature: 'signed' } }
    const signed = reply({ type: 'reasoning', text: 'Hm', providerData }, { ...call('c'), providerData })
    expect(messagesFor([signed])).toEqual([signed])
    expect(messagesFor([signed], 'b')).toEqual([reply(call('c'))])
  })

  test('pairs calls and results by valid, unique ids, and never changes a prefix', () => {
    const id = fc.constantFrom('', 'call', 'call_1', 'call_2', 'a.b:0', 'x'.repeat(41))
    const turns = fc.array(fc.array(id, { minLength: 1, maxLength: 4 }), { minLength: 1 })
    const transcript = (all: string[][]) =>
      all.flatMap((ids) => [reply(...ids.map(call)), ...ids.map((each) => result(each))])
    const holds = fc.property(turns, (all) => {
      const messages = messagesFor(transcript(all))
      const ids = messages.flatMap((message) => message.parts?.map((part) => part.id) ?? [])
      expect(new Set(ids).size).toBe(all.flat().length)
      expect(ids.filter((each) => !/^[\w-]{1,40}$/.test(each))).toEqual([])
      expect(messages.flatMap((message) => message.callId ?? [])).toEqual(ids)
      const earlier = messagesFor(transcript(all.slice(0, -1)))
      expect(messages.slice(0, earlier.length)).toEqual(earlier)
    })
    fc.assert(holds, { seed: 1 })
  })
})

describe('the desk', () => {
  const question = (id: string) => ({
    id,
    agent: 'main',
    questions: [{ question: 'Why?' }, { question: 'How?' }],
  })
  const asking = (...ids: string[]) => ({ ...nothingPending(), questions: ids.map(question) })

  test.each([
    [asking('q1'), { answer: 'So' }, 'q1'],
    [asking('q1', 'q2'), { answer: ['So', 'Thus'], questionId: 'q2' }, 'q2'],
    [asking(), { answer: 'A note' }, undefined],
  ])('accepts an answer (%#)', (desk, answer, id) => {
    const verdict = judgeAnswer(desk, answer)
    expect([verdict.accepted, verdict.question?.id]).toEqual([true, id])
  })

  test.each([
    [asking('q1', 'q2'), { answer: 'So' }, /Several.*q1.*q2/],
    [asking('q2'), { answer: 'So', questionId: 'q1' }, /q1 is not open.*Open: q2/],
    [asking(), { answer: 'So', questionId: 'q1' }, /q1 is not open/],
    [asking('q1'), { answer: ['So'] }, /2 questions and got 1 answer/],
    [asking('q1'), { answer: 'yes', asNote: true }, /note was not sent/],
    [{ ...asking(), reviewing: 'abc' }, { answer: 'yes', asNote: true }, /note was not sent/],
    [{ ...asking(), notes: Array(10).fill('A note') }, { answer: 'More' }, /10 notes/],
  ])('refuses an answer (%#)', (desk, answer, message) => {
    expect(judgeAnswer(desk, answer)).toEqual({ accepted: false, message: expect.stringMatching(message) })
  })

  test('takes no approval before its plan is shown', () => {
    expect(judgeReview(nothingPending(), { decision: 'approve', planHash: 'abc' }).accepted).toBe(false)
  })

  test('puts a question before parking, and quotes the id in the command', () => {
    const cause = { reason: 'auth', message: 'Set a key.' }
    const parked = [{ workflowId: 'child', cause }]
    expect(describePending('run', { ...asking('q1'), parked })).toMatchObject({
      status: 'needs_input',
      interrupted: cause,
    })
    expect(describePending('my $run', { ...asking(), parked }).next).toBe("waggle resume 'my $run'")
  })
})

describe('the task list', () => {
  const create = (subject: string): TaskCall => ({
    name: 'TaskCreate',
    input: { subject, description: 'In full' },
  })
  const update = (taskId: string, changes: object): TaskCall => ({
    name: 'TaskUpdate',
    input: { taskId, ...changes },
  })
  const after = (...calls: TaskCall[]) =>
    calls.reduce((tasks: Task[], call) => applyTaskCall(tasks, call).tasks, [])
  const chain = [
    ...['A', 'B', 'C'].map(create),
    update('2', { addBlockedBy: ['1'] }),
    update('#3', { addBlockedBy: ['2'] }),
  ]

  test('shows only blockers that still block', () => {
    expect(describeTasks(after(...chain, update('1', { status: 'completed' })))).toBe(
      '#1 [completed] A\n#2 [pending] B\n#3 [pending] C (blocked by #2)',
    )
    const tasks = after(...chain, update('2', { status: 'deleted' }))
    expect(applyTaskCall(tasks, { name: 'TaskGet', input: { taskId: '3' } }).text).toBe(
      '#3 [pending] C\nIn full',
    )
  })

  test.each([
    ['a cycle', update('1', { subject: 'Z', addBlockedBy: ['3'] })],
    ['an unknown blocker', update('1', { subject: 'Z', addBlockedBy: ['9'] })],
    ['an unknown task', update('9', { subject: 'Z' })],
  ])('refuses %s, and changes nothing', (_, call) => {
    expect(applyTaskCall(after(...chain), call)).toMatchObject({ isError: true, tasks: after(...chain) })
  })
})
