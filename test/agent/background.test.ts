// Real Temporal, sandbox and servers. The model is a scripted test double.
import { execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, statSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { cli } from '../support/cli.js'
import {
  ask,
  built,
  call,
  calls,
  delegate,
  harness,
  resultsIn,
  shell,
  until,
  Workspace,
} from '../support/harness.js'
import { needs } from '../support/programs.js'
import { projectIn } from '../support/project.js'
import { freePorts } from '../support/ports.js'

const SECRET = 'made-up-secret-value'
const { hive, newHive, scenario, client } = await harness(
  {
    agents: [
      { name: 'writer', description: 'Writes', systemPrompt: 'You are the writer.', maxIterations: 3 },
    ],
  },
  { SOME_TOKEN: SECRET },
)
const {
  holdProcesses,
  listProcesses,
  openPort,
}: typeof import('../../src/adapters/shell/background/index.js') = await built(
  'adapters/shell/background/index.js',
)
const sandboxed = needs('bwrap').concurrent

// It answers on its port and on a Unix socket, and echoes over an upgraded connection, as for a WebSocket.
const SERVER = `const { createServer } = require('http')
const [, , , port, host] = process.argv
const answer = (request, response) => (console.log('got', request.url), response.end('up'))
require('fs').rmSync('/tmp/' + process.argv[2], { force: true })
if (port === '0') createServer(answer).listen('/tmp/' + process.argv[2])
else createServer(answer).listen(port, host).on('upgrade', (_, socket) => socket.pipe(socket))`

const sh = (command: string, more = {}) => calls(call('__shell__', { command, ...more }))
const background = (command: string) => sh(command, { background: true })
const server = (id: string, port: number, host = '127.0.0.1') => `node server.cjs ${id} ${port} ${host}`
const fetchWhenUp = (port: number) => `until curl -s localhost:${port}/page; do sleep 0.1; done`
const isAlive = (id: string) => spawnSync('pgrep', ['-f', `^node server.cjs ${id}`]).status === 0
const allText = (request) => request.messages.map((message) => message.text).join('\n')
const logIn = (request) => /tail -n 50 (\S+)/.exec(allText(request))![1]!

/** A scenario whose workspace has the server, and whose script is given the id and a free port. */
async function withServer(script: (id: string, port: number) => unknown[]) {
  const [port] = await freePorts(1)
  const turns: never[] = []
  const made = scenario(turns)
  turns.push(...(script(made.id, port) as never[]))
  made.workspace.write('server.cjs', SERVER)
  return { ...made, port, results: () => made.requests.flatMap(resultsIn) }
}

for (const sandbox of ['on', 'off'] as const) {
  const each = sandbox === 'on' ? sandboxed : test.concurrent

  each(
    `with the sandbox ${sandbox}, a server is reached, read, restarted, and ends with its agent`,
    async () => {
      const { id, at, results } = await withServer((id, port) => [
        background(`echo starting; nohup ${server(id, port)} &`),
        sh(fetchWhenUp(port)),
        (request) => sh(`until grep got ${logIn(request)}; do sleep 0.1; done`),
        calls(
          call('__shell__', { stop: 1 }),
          shell(`curl -s localhost:${port}`),
          call('__shell__', { stop: 7, command: 'echo ran' }),
        ),
        calls(
          call('__shell__', { command: server(id, port), background: true, stop: 1 }),
          shell(fetchWhenUp(port)),
        ),
        'Done.',
      ])
      expect(await hive.run('Serve', { ...at, sandbox })).toMatchObject({ status: 'complete' })
      expect(isAlive(id)).toBe(false)
      expect(results()).toEqual([
        expect.stringContaining('Started background process 1.'),
        'up',
        'got /page\n',
        expect.stringMatching(/^Background process 1 .* was stopped, as you asked/),
        expect.stringContaining('[exit code 7]'),
        'Not run. There is no background process 7. Running: none.',
        expect.stringContaining('Started background process 2.'),
        'up',
      ])
    },
  )

  each(
    `with the sandbox ${sandbox}, a command's result says that what it left running was killed`,
    async () => {
      const { id, at, results } = await withServer((id, port) => [
        calls(
          shell(`nohup ${server(id, port)} >/dev/null 2>&1 & echo started`),
          shell('sleep 60 & kill $!; exit 3'),
        ),
        'Done.',
      ])
      await hive.run('Serve', { ...at, sandbox })
      expect(results()).toEqual([
        expect.stringMatching(/^started\n[^]*were killed.*background: true/),
        '[exit code 3]',
      ])
      expect(isAlive(id)).toBe(false)
    },
  )

  each(
    `with the sandbox ${sandbox}, a check cannot pass thanks to a server of the conversation`,
    async () => {
      const { id, at, workspace, port, requests } = await withServer((id, port) => [
        background(server(id, port)),
        background(server(id, 0)),
        sh(`${fetchWhenUp(port)}; until curl -s --unix-socket /tmp/${id} x; do sleep 0.1; done; touch made`),
        ...Array(5).fill('Done.'),
      ])
      const release = holdProcesses(workspace.root)
      const check = [`curl -s localhost:${port}`, `curl -s --unix-socket /tmp/${id} x`]
      const { checks } = await hive.run('Serve', { ...at, sandbox, check })
      const survives = isAlive(id)
      await release()
      spawnSync('rm', ['-f', `/tmp/${id}`])
      expect(checks).toMatchObject([{ exitCode: 7 }, { exitCode: 7 }])
      expect(survives).toBe(sandbox === 'on')
      expect(allText(requests[4]).includes('was stopped before the checks')).toBe(sandbox === 'off')
    },
  )
}

sandboxed(
  "an agent's server is out of the reach of the machine and of sub-agents, whose own end with them",
  async () => {
    const seen: unknown[] = []
    const { at, results } = await withServer((id, port) => [
      background(server(id, port)),
      sh(fetchWhenUp(port)),
      async () => {
        seen.push(
          await fetch(`http://127.0.0.1:${port}`).then(
            () => 'reached',
            () => 'refused',
          ),
        )
        return calls(delegate('writer', 'Work'))
      },
      sh(`curl -s localhost:${port}`),
      background(server(`${id}-sub`, port)),
      // The sub-agent fails here, at its turn limit.
      sh(fetchWhenUp(port)),
      () => (seen.push(isAlive(`${id}-sub`), isAlive(id)), 'Done.'),
    ])
    await hive.run('Serve', at)
    expect(seen).toEqual(['refused', false, true])
    expect(results()[2]).toContain('[exit code 7]')
  },
)

test.concurrent('the agent is told once of an exit, and the log is redacted and bounded', async () => {
  const { at, workspace, requests } = scenario([
    background('echo oops; exit 4'),
    background('until [ -e go ]; do sleep 0.1; done; seq 1500000; cat secret; exit 5'),
    async () => {
      workspace.write('go', '')
      await until(async () => (await listProcesses(workspace.root))[1]?.exitCode === 5)
      return sh('true')
    },
    sh('true'),
    'Done.',
  ])
  workspace.write('secret', `key ${SECRET}\n`)
  const release = holdProcesses(workspace.root)
  await hive.run('Work', { ...at, sandbox: 'off' })
  await release()
  expect(allText(requests[3])).toMatch(/process 1 .* exited with code 4/)
  expect(requests[3]!.last).toMatch(/process 2 .* exited with code 5.*1500000\\nkey \[SOME_TOKEN hidden]/)
  expect(allText(requests[4]).match(/exited with code/g)).toHaveLength(2)
  const log = logIn(requests[4])
  expect(statSync(log).size).toBeLessThanOrEqual(4 * 2 ** 20)
  expect(readFileSync(log, 'utf8').replace(/^(\d+\n)+/m, '')).toBe(
    '[earlier output dropped]\nkey [SOME_TOKEN hidden]\n',
  )
})

test.concurrent('plan mode and a scratch folder neither offer nor start a background process', async () => {
  const planned = scenario([background('sleep 1'), 'No plan.', 'No plan.'])
  const scratch = scenario([background('sleep 1'), 'Done.'])
  await Promise.all([
    hive.run('Plan', { ...planned.at, mode: 'plan' }),
    hive.run(scratch.id, { id: scratch.id }),
  ])
  for (const [{ requests }, reason] of [
    [planned, 'read-only'],
    [scratch, 'scratch workspace'],
  ] as const) {
    expect(JSON.stringify(JSON.parse(requests[0]!.body).tools)).not.toContain('background')
    expect(resultsIn(requests[1]!)).toEqual([expect.stringMatching(new RegExp(`^Not run.*${reason}`))])
  }
})

test.concurrent('a terminated run loses its processes, though its worker goes on', async () => {
  const serve = (id, port) => [
    background(server(id, port)),
    sh(fetchWhenUp(port)),
    sh('touch busy; sleep 600'),
  ]
  const [ended, other] = [await withServer(serve), await withServer(serve)]
  const runs = [ended, other].map(({ at }) => hive.run('Serve', { ...at, sandbox: 'off' }))
  await until(() => [ended, other].every(({ workspace }) => workspace.list().includes('busy')))
  await ended.handle.terminate()
  await until(() => !isAlive(ended.id))
  expect(isAlive(other.id)).toBe(true)
  await hive.get(other.id).cancel()
  await until(() => !isAlive(other.id))
  await Promise.allSettled(runs)
})

test.concurrent('processes end with a worker that stops, and the next request says so', async () => {
  const { id, at, requests } = await withServer((id, port) => [
    background(server(id, port)),
    sh(fetchWhenUp(port)),
    calls(ask('Go on?')),
    'Done.',
  ])
  const own = newHive()
  await own.run('Serve', { ...at, sandbox: 'off' })
  await own.close()
  expect(isAlive(id)).toBe(false)
  await hive.get(id).answer('Yes')
  await hive.get(id).wait()
  expect(requests[3]!.last).toMatch(/process 1 .* was killed when Waggle stopped/)
})

sandboxed('processes die with a killed worker, and the next request says so', async () => {
  const { id, start, waggle, json, write, model } = await cli((request) =>
    allText(request).includes('was killed when Waggle stopped')
      ? 'Told.'
      : ([background(server(id, 3000)), sh(fetchWhenUp(3000))][request.turn] ?? new Promise(() => undefined)),
  )
  await write('server.cjs', SERVER)
  const { child } = start(['execute', 'Serve', '--id', id])
  await until(() => model.requests.length === 3)
  expect(isAlive(id)).toBe(true)
  await write('between', 'calls')
  child.kill('SIGKILL')
  await until(() => !isAlive(id))
  expect(await waggle('resume', id)).toMatchObject({ code: 0, stdout: expect.stringContaining('Told.') })
  expect(model.requests).toHaveLength(4)
  expect(await json('rewind', id, '--to', '0')).toMatchObject({ code: 3, clashes: ['between'] })
})

sandboxed("a held workspace's server outlives a cancelled turn, and the user can open its port", async () => {
  const { id, at, workspace, port, requests, results } = await withServer((id, port) => [
    background(server(id, port, '::1')),
    sh(`${fetchWhenUp(port)}; touch busy; sleep 600`),
    calls(
      call('__shell__', { command: server(id, port), background: true, stop: 1 }),
      shell(fetchWhenUp(port)),
    ),
    'Done.',
    'Still done.',
  ])
  const { root } = workspace
  const release = holdProcesses(root)
  const first = hive.run('Serve', at)
  await until(() => workspace.list().includes('busy'))
  await hive.get(id).cancel()
  await first
  expect(await listProcesses(root)).toMatchObject([{ id: 1, running: true, ports: [port] }])
  await expect(openPort(root, 1)).rejects.toThrow(
    `No background process listens on port 1. Name one of: ${port}.`,
  )
  const [same, moved] = [await openPort(root, port), await openPort(root, port)]
  expect([same.url, moved.url === same.url]).toEqual([`http://127.0.0.1:${port}`, false])
  expect(await (await fetch(moved.url)).text()).toBe('up')
  await moved.close()

  const socket = connect(port, '127.0.0.1')
  socket.write('GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n')
  const pings = setInterval(() => socket.write('.'), 20)
  await once(socket, 'readable')
  clearInterval(pings)
  expect(await text(socket.end())).toMatch(/^\.+$/)

  const second = await hive.get(id).send('Restart it')
  await second.wait()
  expect(allText(requests[2])).toMatch(/process 1 .* is still running/)
  expect(results().at(-1)).toBe('up')
  expect(await (await fetch(same.url)).text()).toBe('up')
  await release()
  expect([isAlive(id), await listProcesses(root)]).toEqual([false, []])
  await expect(fetch(same.url)).rejects.toThrow()
  await (await second.send('And now?')).wait()
  expect(allText(requests[4])).toMatch(/process 2 .* no longer running/)
})

test.concurrent('what changes between calls while a process runs is a clash on rewind', async () => {
  const edit = (name: string, reply) => () => (workspace.write(name, 'between'), reply)
  const { id, at, workspace } = scenario([
    sh('echo 1 > first'),
    edit('before', background('sleep 600')),
    edit('early', sh('true')),
    edit('late', sh('echo 4 > fourth')),
    edit('last', 'Done.'),
  ])
  await hive.run('Work', { ...at, sandbox: 'off' })
  workspace.write('after', 'mine')
  const diff = await hive.diff(id)
  expect(diff.files.map(({ path }) => path)).toEqual(['first', 'fourth'])
  expect(diff.notices).toEqual([expect.stringContaining('background process')])
  expect(await hive.rewind(id, { to: 3 })).toMatchObject({ status: 'needs_input', clashes: ['last', 'late'] })
  expect(await hive.rewind(id, { to: 0 })).toMatchObject({ clashes: ['early', 'last', 'late'] })
  await hive.rewind(id, { to: 0, onClash: (path) => (path === 'late' ? 'keep' : 'restore') })
  expect(workspace.list()).toEqual(['after', 'before', 'late'])
})

test.concurrent("a session's processes end before its work is checked and landed", async () => {
  const project = projectIn(scenario, {
    watch: {
      check: 'test -e made',
      turns: [background('sleep 600 & while :; do date +%N >> made; sleep 0.01; done'), 'Done.'],
    },
  })
  expect(await hive.runProject({ ...project.at, sandbox: 'off' })).toMatchObject({ status: 'complete' })
  const { events = [] } = await client.workflow.getHandle(`${project.id}/phase-1/watch`).fetchHistory()
  const steps = events!.flatMap(
    (event) => event.activityTaskScheduledEventAttributes?.activityType?.name ?? [],
  )
  expect(steps.at(-1)).toBe('stopProcesses')
})

test.concurrent("a call's timeout is honoured, in seconds or milliseconds", async () => {
  const sleeps = [0.2, 1000].map((timeout) => call('__shell__', { command: 'sleep 600', timeout }))
  const { at, requests } = scenario([calls(...sleeps), 'Done.'])
  await hive.run('Wait', { ...at, sandbox: 'off' })
  expect(resultsIn(requests[1]!)).toEqual([
    '[stopped at the time limit of 0.2 s: your timeout]',
    '[stopped at the time limit of 1 s: your timeout of 1000, read as milliseconds]',
  ])
})

sandboxed('git commits in a linked worktree, and a rewritten .git opens nothing', async () => {
  const commit = 'git -c user.name=A -c user.email=a@b.test commit -q'
  const { id, workspace, requests } = scenario([
    sh(`echo a > a && git add a && ${commit} -m Added && git switch -qc second && git log -1 --format=%s`),
    sh('echo "gitdir: ../other/.git/worktrees/tree" > .git'),
    sh(
      'for f in main/.git/{HEAD,config,commondir,hooks,info/x} other/.git/x; do touch ../$f && echo $f; done 2>/dev/null; true',
    ),
    'Done.',
    sh('touch ../other/.git/x ../main/.git/x 2>/dev/null; true'),
    'Done.',
  ])
  const inBase = (command: string) =>
    execFileSync('sh', ['-c', command], { cwd: workspace.root, encoding: 'utf8' })
  for (const name of ['main', 'other']) {
    mkdirSync(join(workspace.root, name))
    inBase(
      `cd ${name} && git init -q && ${commit} --allow-empty -m First && git worktree add -qb work ../${name}-side/tree`,
    )
  }
  inBase('git -C main pack-refs --all && rm -r main/.git/hooks main/.git/logs')
  inBase('mv main-side/tree tree && git -C tree worktree repair 2>&1')
  const tree = new Workspace({ root: join(workspace.root, 'tree') })
  await hive.run('Commit', { id, workspace: tree })
  await hive.run('Again', { workspace: tree })
  expect(resultsIn(requests[1]!)).toEqual(['Added\n'])
  expect(resultsIn(requests[3]!).join()).not.toContain('main/')
  expect(inBase('git -C main log -1 --format=%s second; find main other -name x')).toBe('Added\n')
})
