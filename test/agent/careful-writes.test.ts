import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { call, calls, harness, resultsIn, shell, until } from '../support/harness.js'
import { needs } from '../support/programs.js'

const { hive, newHive, scenario } = await harness()

const read = (path: string, more = {}) => call('__read__', { path, ...more })
const write = (path: string, content: string, more = {}) => call('__write__', { path, content, ...more })
const edit = (path: string, oldText: string, newText: string) => call('__edit__', { path, oldText, newText })
const STALE = expect.stringMatching(/Not written.*changed the file since you last read it/)
const REPLACED = expect.stringMatching(/^Replaced/)

test.concurrent("a write over the user's save is refused, until the agent has read all of it", async () => {
  const names = ['read.txt', 'sub/cat.txt', 'glob.md', 'unread.txt']
  const { at, workspace, requests } = scenario([
    calls(read('read.txt'), shell('cd sub && cat cat.txt'), shell('cat *.md')),
    () => {
      for (const name of names) workspace.write(name, 'one\ntwo\nsaved\n')
      return calls(...names.map((name) => write(name, 'mine\n')))
    },
    calls(
      read('read.txt', { endLine: 1 }),
      shell('wc -l read.txt; echo more >> read.txt'),
      edit('read.txt', 'one', 'ONE'),
      write('read.txt', 'mine\n'),
    ),
    () => {
      expect(workspace.read('read.txt')).toBe('ONE\ntwo\nsaved\nmore\n')
      return calls(
        read('read.txt'),
        shell('cat glob.md'),
        write('read.txt', 'both\n'),
        write('glob.md', 'both\n'),
      )
    },
    'Done.',
  ])
  for (const name of names) workspace.write(name, 'one\ntwo\n')
  await hive.run('Go', at)
  expect(resultsIn(requests[2])).toEqual([STALE, STALE, STALE, REPLACED])
  expect(resultsIn(requests[3]).slice(2)).toEqual([expect.stringMatching(/^Edited.*changes are kept/), STALE])
  expect(resultsIn(requests[4]).slice(2)).toEqual([REPLACED, REPLACED])
  expect(workspace.read('sub/cat.txt')).toContain('saved')
})

test.concurrent("the agent's own changes cause no refusal, but a save during its command does", async () => {
  const changes = [
    edit('a', 'one', 'two'),
    shell('sed -i s/one/two/ a'),
    shell('echo x >> a'),
    write('a', 'x'),
  ]
  const { at, workspace, requests } = scenario([
    calls(read('a'), ...changes.flatMap((change) => [change, write('./a', 'one\n')])),
    calls(shell('wc -c a; touch begun; until [ -e saved ]; do sleep 0.05; done'), write('a', 'mine\n')),
    'Done.',
  ])
  workspace.write('a', '\uFEFFone\r\n')
  const running = hive.run('Go', at)
  await until(() => workspace.has('begun'))
  workspace.write('a', 'saved\n')
  workspace.write('saved', '')
  const { toolCalls } = await running
  expect(toolCalls.slice(0, -1).filter(({ isError }) => isError)).toEqual([])
  expect(resultsIn(requests[2])[1]).toEqual(STALE)
})

test.concurrent('what the agent has read is known in a follow-up, on another worker', async () => {
  const { id, workspace, requests } = scenario([
    calls(read('a')),
    'Read.',
    calls(write('a', 'mine')),
    'Done.',
  ])
  workspace.write('a', 'one')
  await hive.run('Read it', { workspace, conversationId: id })
  workspace.write('a', 'saved')
  await newHive().run('Write it', { conversationId: id })
  expect(resultsIn(requests[3])).toEqual([STALE])
  expect(workspace.read('a')).toBe('saved')
})

test.concurrent('a write or an edit that leaves text out is refused', async () => {
  const { at, workspace, requests } = scenario([
    calls(
      write('a.js', 'a(2)\n// ... the rest stays unchanged\n'),
      edit('a.js', 'a(1)\nb()', 'a(2)\n// ...'),
    ),
    'Done.',
  ])
  workspace.write('a.js', 'a(1)\nb()\nc()\n')
  await hive.run('Go', at)
  expect(resultsIn(requests[1])).toEqual(Array(2).fill(expect.stringMatching(/Not changed.*left out/)))
  expect(workspace.read('a.js')).toBe('a(1)\nb()\nc()\n')
})

test.concurrent('offset and limit are honoured, and no unknown argument is dropped in silence', async () => {
  const { at, workspace, requests } = scenario([
    calls(
      read('a', { offset: 2, limit: 2 }),
      read('a', { offset: 0, limit: 1, encoding: 'utf8' }),
      read('a', { offset: 2, startLine: 3 }),
      write('a', '5\n', { append: true }),
      call('__shell__', { command: 'rm a', cwd: 'sub' }),
      call('__shell__', { command: 'echo hi', description: 'Greets', cwd: null }),
      call('TaskCreate', { subject: 'Test', priority: 1 }),
      call('__ask_user__', { questions: [{ question: 'Which?', multiSelect: true }] }),
    ),
    'Done.',
  ])
  workspace.write('a', '1\n2\n3\n4\n')
  await hive.run('Go', { ...at, onQuestion: () => 'That' })
  expect(resultsIn(requests[1])).toEqual([
    '2\t2\n3\t3\n[Lines 2 to 3 of 4. Read on with startLine 4.]',
    expect.stringMatching(/^1\t1\n\[Lines 1 to 1.*\n\[Unknown to __read__, and not used: encoding\]$/),
    expect.stringMatching(/Not run.*offset: differs from startLine/),
    'Not run: __write__ takes only path, content.\n[Unknown to __write__, and not used: append]',
    expect.stringMatching(/^Not run[^]*not used: cwd\]$/),
    'hi\n[Unknown to __shell__, and not used: description]',
    expect.stringMatching(/#1[^]*not used: priority\]$/),
    expect.stringMatching(/That[^]*not used: multiSelect\]$/),
  ])
  expect(workspace.read('a')).toBe('1\n2\n3\n4\n')
})

needs('bwrap').concurrent("the file tools see /tmp as commands do, and not the machine's", async () => {
  const { id, at, workspace, requests } = scenario(({ turn }) =>
    turn > 0
      ? 'Done.'
      : calls(
          shell(`echo one > /tmp/${id}.txt; ln -s /etc/passwd /tmp/out`),
          edit(`/tmp/${id}.txt`, 'one', 'two'),
          write(`/tmp/${id}/new.txt`, 'three\n'),
          read(`/tmp/${id}.txt`),
          shell(`cat /tmp/${id}/new.txt`),
          read('/tmp'),
          read('/tmp/out'),
          read('link'),
          write(join(workspace.root, '../beside.txt'), 'x'),
        ),
  )
  symlinkSync('/etc/passwd', join(workspace.root, 'link'))
  await hive.run('Go', at)
  const outside = expect.stringContaining('outside the workspace')
  expect(resultsIn(requests[1]).slice(3)).toEqual([
    '1\ttwo',
    'three\n',
    expect.stringContaining('It is a folder'),
    outside,
    outside,
    outside,
  ])
  expect(existsSync(`/tmp/${id}`)).toBe(false)
})

test.concurrent('a long file that was changed can be written once every page has been shown', async () => {
  const text = `${'x'.repeat(99)}\n`.repeat(500)
  const mine = write('a', 'mine\n')
  const { at, workspace, requests } = scenario([
    calls(read('a')),
    () => {
      workspace.write('a', `${text}saved\n${text.slice(0, 100)}`)
      return calls(read('a'), mine, shell('cat a'), mine, read('a', { startLine: 400 }), mine)
    },
    calls(read('a', { startLine: 194 }), read('a', { startLine: 380 }), mine),
    'Done.',
  ])
  workspace.write('a', text)
  await hive.run('Go', at)
  expect(resultsIn(requests[2]).filter((_, index) => index % 2)).toEqual([STALE, STALE, STALE])
  expect(resultsIn(requests[3])[2]).toEqual(REPLACED)
})
