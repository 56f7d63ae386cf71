// Real Temporal, git and shell. The model is a scripted test double.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { MAIN } from '../support/cli.js'
import {
  ask,
  call,
  calls,
  delegate,
  harness,
  PLAN_PATH,
  resultsIn,
  shell,
  until,
  writePlan,
} from '../support/harness.js'

const { hive, newHive, scenario, env } = await harness({
  agents: [{ name: 'writer', description: 'Writes', systemPrompt: 'You are the writer.' }],
})
const sh = (command: string) => calls(shell(command))
const filesOf = (workspace) =>
  Object.fromEntries(workspace.list().map((path) => [path, workspace.read(path)]))

test.concurrent("a rewind keeps the user's edits, goes both ways, and can be undone", async () => {
  const { id, at, workspace } = scenario([
    sh('echo new > new.txt'),
    () => {
      workspace.write('between.txt', 'mine')
      workspace.write('list', 'a\nb\nc\nd\nmine\n')
      return sh("printf 'run\\nb\\nc\\nd\\nmine\\n' > list")
    },
    'Done.',
  ])
  workspace.write('list', 'a\nb\nc\nd\ne\n')
  await hive.run('Work', at)
  const { files, patch } = await hive.diff(id)
  expect(files).toEqual([
    { path: 'list', change: 'modified' },
    { path: 'new.txt', change: 'added' },
  ])
  expect(patch.match(/^[+-]\w+/gm)).toEqual(['-a', '+run', '+new'])

  workspace.write('list', 'run\nb\nlater\nd\nmine\n')
  await expect(hive.rewind(id, { to: 4 })).rejects.toThrow('there is no step 4')
  expect(await hive.rewind(id, { to: 0 })).toMatchObject({ step: 0, undo: `waggle rewind ${id} --undo` })
  const atStart = { 'between.txt': 'mine', list: 'a\nb\nlater\nd\nmine\n' }
  expect(filesOf(workspace)).toEqual(atStart)
  expect((await hive.rewind(id, { to: 0 })).files).toEqual([])
  await hive.rewind(id, { to: 1 })
  expect(filesOf(workspace)).toEqual({ ...atStart, 'new.txt': 'new\n' })
  await hive.undoRewind(id)
  expect(filesOf(workspace)).toEqual(atStart)
})

test.concurrent('a clash changes nothing until it is settled, and a restore can be undone', async () => {
  const { id, at, workspace } = scenario([sh('echo run > a; echo run > b'), 'Done.'])
  workspace.write('a', 'old\n')
  await hive.run('Work', at)
  workspace.write('a', 'mine\n')

  const child = spawn(process.execPath, [MAIN, 'rewind', id, '--to', '0'], { env })
  const [said, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')])
  expect([code, said]).toEqual([3, expect.stringMatching(/\n {2}a\n[^]*--on-clash keep/)])
  expect(filesOf(workspace)).toEqual({ a: 'mine\n', b: 'run\n' })

  await hive.rewind(id, { to: 0, onClash: 'restore' })
  expect(filesOf(workspace)).toEqual({ a: 'old\n' })
  await hive.undoRewind(id)
  expect(filesOf(workspace)).toEqual({ a: 'mine\n', b: 'run\n' })
  await expect(hive.undoRewind(id)).rejects.toThrow('no rewind to undo')
})

test.concurrent('a fork goes on from its step with the same prompt, plan and tasks', async () => {
  const { id, at, workspace, requests } = scenario([
    calls(call('TaskCreate', { subject: 'First' }), shell('echo 1 > one')),
    calls(call('TaskCreate', { subject: 'Second' }), shell('echo 2 > two')),
    calls(ask('More?')),
    'Forked.',
  ])
  workspace.write(PLAN_PATH, 'The plan')
  await hive.run('Work', { ...at, mode: 'execute' })
  await expect(hive.rewind(id, { to: 1 })).rejects.toMatchObject({
    code: 'conflict',
    next: `waggle cancel ${id}`,
  })
  await hive.cancel(id)
  const forking = { to: 1, instruction: 'Go another way' }
  await expect(hive.rewind(id, { ...forking, model: 'nobody:x' })).rejects.toThrow('nobody')
  expect(workspace.list()).toEqual(['one', 'two'])

  const { fork } = await hive.rewind(id, forking)
  expect(workspace.list()).toEqual(['one'])
  expect(fork).toMatchObject({
    response: 'Forked.',
    plan: { text: 'The plan' },
    tasks: [{ subject: 'First' }],
    usage: { modelCalls: 1 },
  })
  expect(requests[3].system).toBe(requests[1].system)
  expect(requests[3].messages.map(({ text }) => text)).toEqual([
    ...requests[1].messages.map(({ text }) => text),
    'Go another way',
  ])
})

test.concurrent('a fork of the planning has the draft of its step, and cannot write', async () => {
  const { id, at, workspace } = scenario([
    calls(writePlan('Draft')),
    calls(writePlan('Final')),
    'Planned.',
    'Executed.',
    sh('echo no > forbidden'),
    'Planned again.',
  ])
  await hive.planAndExecute('Work', { ...at, onPlan: () => ({ decision: 'approve' }) })
  const { fork } = await hive.rewind(id, { to: 1, instruction: 'Write a file', yes: true })
  expect(fork).toMatchObject({ plan: { text: 'Draft\n' }, toolCalls: [{ isError: true }] })
  expect(workspace.has('forbidden')).toBe(false)
})

test.concurrent("parallel sub-agents are rewound apart, and fork from their parent's turn", async () => {
  const { id, at, workspace, requests } = scenario((request) => {
    if (request.turn > 0) return 'Done.'
    const name = request.messages[0].text
    if (name === 'Work') return calls(delegate('writer', 'a'), delegate('writer', 'b'))
    const firstHasBegun = () => workspace.has('a')
    return name === 'a' ? sh('echo > a; sleep 0.3') : until(firstHasBegun).then(() => sh('echo > b'))
  })
  await hive.run('Work', at)
  await hive.rewind(id, { to: 2, instruction: 'Stop there' })
  expect(workspace.list()).toEqual(['a'])
  expect(resultsIn(requests.at(-1))).toEqual(Array(2).fill(expect.stringContaining('was rewound')))
})

test.concurrent('a landed session that is rewound is pending again', async () => {
  const { id, at, workspace } = scenario([sh('echo built > built'), 'Done.'])
  const table = '| # | Session | Status | Depends On |\n|---|---|---|---|\n| 1 | build | pending | none |\n'
  workspace.write(
    '.ctx/plan.md',
    `# Plan: ${id}\n\nStatus: active\n\n## Phases\n\n### Phase 1: All\nStatus: pending\n\n${table}`,
  )
  workspace.write('.ctx/sessions/phase-1/build/brief.md', '## Objective\nBuild.\n')
  const standing = () => [workspace.has('built'), /build \| (\w+)/.exec(workspace.read('.ctx/plan.md'))[1]]
  await hive.runProject(at)
  await expect(hive.rewind(id, { to: 0, instruction: 'Again' })).rejects.toThrow('cannot be forked')
  expect(standing()).toEqual([true, 'completed'])
  await hive.rewind(id, { to: 1 })
  expect(standing()).toEqual([false, 'pending'])
  expect(workspace.read('.ctx/plan.md')).toContain('Status: active')
  await hive.undoRewind(id)
  expect(standing()).toEqual([true, 'completed'])
})

test.concurrent('a run in a home folder goes on, and is told once that it has no checkpoints', async () => {
  const { id, at, workspace } = scenario([calls(call('note'), call('note')), 'Done.'])
  const note = {
    name: 'note',
    description: 'Notes',
    parameters: {},
    execute: () => workspace.write('a', 'a'),
  }
  const atHome = newHive({ env: { ...env, HOME: workspace.root }, tools: [note], sandbox: 'off' })
  const notices = []
  await atHome.run('Work', {
    ...at,
    onEvent: (event) => event.type === 'notice' && notices.push(event.message),
  })
  expect(notices).toEqual([expect.stringContaining('no checkpoint')])
  expect(workspace.has('a')).toBe(true)
  await expect(atHome.rewind(id, { to: 0 })).rejects.toThrow('home folder')
})
