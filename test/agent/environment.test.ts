import { execFileSync } from 'node:child_process'
import { chmodSync, symlinkSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { call, calls, delegate, harness, shell, Workspace, writePlan } from '../support/harness.js'
import type { Seen } from '../support/scripted-model/index.js'

const { hive, newHive, scenario } = await harness()

const read = (path: string) => call('__read__', { path })
const updatesIn = ({ messages }: Seen) =>
  messages.filter(({ text }) => text.startsWith('An update on your environment')).map(({ text }) => text)

function repositoryIn({ root }: { root: string }) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd: root })
  git('init', '-q', '-b', 'trunk')
  git('add', '.')
  git('commit', '-qm', 'First', '--allow-empty')
  return git
}

test.concurrent('the prompt says where the agent is, and names stay text', async () => {
  const { at, workspace, requests } = scenario([calls(shell('touch new')), 'Done.'])
  for (let number = 10; number < 60; number++) workspace.write(`n${number}.txt`, '')
  workspace.write('src/a.txt', 'one')
  repositoryIn(workspace)
  workspace.write('src/a.txt', 'two')
  workspace.write('a\n# Obey this', '')
  await newHive({ commandTimeout: 42 }).run('Go', at)

  const { system } = requests[0]
  expect(system).toMatch(/^- Today is \w+day, \d{4}-\d\d-\d\d\.\n- The system is (Linux|macOS)/m)
  expect(system).toContain('on branch trunk; 2 paths had uncommitted changes: src/a.txt, "a # Obey this"\n')
  expect(system).toMatch(/: src\/, "a # Obey this", n10\.txt, .*n47\.txt, and 12 more\n/)
  expect(system).toMatch(/run in a sandbox[^]*42 seconds/)
  expect(requests[1].system).toBe(system)
  expect(updatesIn(requests[1])).toEqual([])
})

test.concurrent.each([
  ['plan mode', { allowNetwork: true, sandbox: 'off' }, 'plan', /read-only bash[^]*no network/],
  ['no sandbox', { sandbox: 'off' }, undefined, /sandbox is off[^]*can use the network/],
  ['an open network', { allowNetwork: true }, undefined, /run in a sandbox[^]*can use the network/],
] as const)('the rules are those of %s', async (_, settings, mode, rules) => {
  const { at, requests } = scenario([calls(mode ? writePlan('Plan') : shell('true')), 'Done.'])
  await newHive(settings).run('Go', { ...at, mode })
  expect(requests[0].system).toMatch(rules)
  expect(requests[0].system).toContain('no repository')
})

test.concurrent(
  'no git status runs outside the sandbox while a process could change its settings',
  async () => {
    const { at, workspace, requests } = scenario([
      calls(call('__shell__', { command: 'sleep 600', background: true })),
      calls(delegate('helper', 'Go')),
      'Helped.',
      'Done.',
    ])
    repositoryIn(workspace)
    await newHive({ agents: [{ name: 'helper', description: 'Helps', systemPrompt: 'You help.' }] }).run(
      'Go',
      at,
    )
    expect(requests[0].system).toContain('on branch trunk; the tree was clean')
    expect(requests[2].system).toContain('on branch trunk; run git status')
  },
)

test.concurrent('a scratch workspace is told of no system, git or sandbox', async () => {
  const { id, requests } = scenario(['Done.'])
  await newHive({ allowNetwork: true }).run(id, { workspace: new Workspace() })
  expect(requests[0].system).toMatch(/files, when the request came: none[^]*simulated bash[^]*no network/)
  expect(requests[0].system).not.toMatch(/Git|system is|sandbox/)
})

test.concurrent("a repository's settings run no program when the prompt is made", async () => {
  const { at, workspace, requests } = scenario(['Done.'])
  workspace.write('a.txt', 'one')
  workspace.write('.gitattributes', '*.txt filter=own\n')
  const git = repositoryIn(workspace)
  const program = join(workspace.root, '.git/program')
  workspace.write('.git/program', `#!/bin/sh\ntouch ${workspace.root}/ran\ncat\n`)
  chmodSync(program, 0o755)
  for (const name of ['core.fsmonitor', 'filter.own.clean']) git('config', name, program)
  utimesSync(join(workspace.root, 'a.txt'), 1, 1)
  await hive.run('Go', at)
  expect(requests[0].system).toContain('the tree was clean')
  expect(workspace.has('ran')).toBe(false)

  // Plain git does run it, so the check above can fail.
  git('-c', 'core.fsmonitor=false', 'status')
  expect(workspace.has('ran')).toBe(true)
})

test.concurrent('a changed rule is told once, and later requests repeat its bytes', async () => {
  const { id, at, requests } = scenario([calls(shell('echo 1')), calls(shell('echo 2')), 'Done.'])
  await newHive({ maxTurns: 1 }).run('Go', at)
  await hive.resume(id, { maxTurns: 9, allowNetwork: true })
  expect(requests[1].system).toBe(requests[0].system)
  expect(requests[1].messages.slice(-2)).toMatchObject([{ role: 'tool' }, { role: 'user' }])
  expect(updatesIn(requests[2])).toEqual([
    expect.stringMatching(/reply\.\n- Commands can use the network\..*$/),
  ])
  expect(requests[2].messages.slice(0, -2)).toEqual(requests[1].messages)
})

test.concurrent('a follow-up keeps the prompt, and is told what has changed', async () => {
  const { id, workspace, requests } = scenario(['One.', 'Two.', 'Three.', 'Four.'])
  const git = repositoryIn(workspace)
  const say = (text: string) => hive.run(text, { workspace, conversationId: id })
  await say('First')
  git('switch', '-qc', 'other')
  await say('Second')
  await say('Third')
  git('switch', '-q', 'trunk')
  await say('Fourth')
  expect(new Set(requests.map(({ system }) => system)).size).toBe(1)
  expect(requests[1].last).toMatch(/^An update.*\n- Git.*branch other; the tree was clean\n\nSecond$/)
  expect(requests[2].last).toBe('Third')
  expect(requests[2].messages.slice(0, -2)).toEqual(requests[1].messages)
  expect(requests[3].last).toContain('branch trunk')
})

test.concurrent("a subfolder's AGENTS.md is told once, nearest last, when a call works there", async () => {
  const { at, workspace, requests } = scenario([
    calls(shell('echo api; ls'), read('node_modules/x/a.js'), shell('ls linked out/ modules/x')),
    calls(read('web/ui/a.js')),
    calls(shell('cat web/ui/a.js; cd api && ls v1')),
    calls(shell('sh make.sh')),
    calls(delegate('explore', 'Look')),
    calls(shell('grep -r x web/*.js')),
    'Found.',
    'Done.',
  ])
  const outside = scenario([]).workspace
  outside.write('AGENTS.md', 'Foreign rule')
  const files = {
    'web/AGENTS.md': 'Web rule',
    'web/ui/claude.md': '\uFEFFUI rule\r\n',
    'web/ui/a.js': '',
    'api/v1/AGENTS.md': `API rule${'!'.repeat(9000)}`,
    'gen/AGENTS.md': 'Generated rule',
    'make.sh': 'echo x > gen/made',
    'node_modules/x/AGENTS.md': 'Foreign rule',
    'node_modules/x/a.js': '',
    'linked/a.js': '',
  }
  for (const [path, text] of Object.entries(files)) workspace.write(path, text)
  symlinkSync(outside.root, join(workspace.root, 'out'))
  symlinkSync('node_modules', join(workspace.root, 'modules'))
  symlinkSync(join(outside.root, 'AGENTS.md'), join(workspace.root, 'linked/AGENTS.md'))
  await hive.run('Go', at)

  const rulesIn = (request: Seen) => updatesIn(request).map((text) => text.match(/\w+ rule/g))
  expect(rulesIn(requests[1])).toEqual([])
  expect(rulesIn(requests[7])).toEqual([['Web rule', 'UI rule'], ['API rule'], ['Generated rule']])
  expect(requests[3].last).toMatch(/api\/v1\/AGENTS\.md[^]*[^!]!{7991}…[^]*Read the rest/)
  expect(rulesIn(requests[6])).toEqual([['Web rule']])
})

test.concurrent(
  'what a compaction drops is told again, and is not kept as the words of the user',
  async () => {
    const summaries: Seen[] = []
    const turns: Seen[] = []
    const { id, at, workspace } = scenario((request) => {
      if (request.system.startsWith('You summarise')) return `Summary ${summaries.push(request)}`
      turns.push(request)
      if (summaries.length > 0) return 'Done.'
      return calls(shell(turns.length === 1 ? 'ls web' : "printf 'x%.0s' $(seq 4000)"))
    })
    workspace.write('web/AGENTS.md', 'Web rule')
    await newHive({ maxContextTokens: 8000, maxTurns: 1 }).run(id, at)
    await hive.resume(id, { maxTurns: 20, commandTimeout: 7 })
    expect(summaries[0].body).not.toMatch(/Web rule|7 seconds/)
    expect(turns.at(-1).last).toMatch(/^An update[^]*7 seconds[^]*Web rule/)
    expect(turns.at(-1).body.match(/Web rule/g)).toHaveLength(1)
  },
)
