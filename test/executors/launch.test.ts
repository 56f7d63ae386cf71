// Starts programs as outside agents, in the real sandbox. They are test doubles that run their input as a script.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { builtFile } from '../../src/adapters/fs/paths.js'
import type { Settings } from '../../src/domain/run/settings.js'
import { built, until } from '../support/harness.js'
import { needs } from '../support/programs.js'

const { launchExecutor }: typeof import('../../src/adapters/executors/launch.js') = await built(
  'adapters/executors/launch.js',
)
const sandboxed = needs('bwrap', 'curl').concurrent

// In /tmp whatever TMPDIR says, since that is what the sandbox replaces.
const folder = realpathSync(mkdtempSync('/tmp/waggle-launch-'))
const cleanUps: (() => unknown)[] = []
afterAll(async () => {
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()))
  rmSync(folder, { recursive: true, force: true })
})

const SHELL = '#!/bin/sh\nexec bash\n'
const isAlive = (pattern: string) => spawnSync('pgrep', ['-f', `^${pattern}`]).status === 0

/** A user's folders under one, with these files in it. `bin` is on the PATH. */
function machine(files: Record<string, string> = {}, variables: Record<string, string> = {}) {
  const top = mkdtempSync(join(folder, 'machine-'))
  const at = (path: string) => join(top, path)
  const write = (path: string, content: string) => {
    mkdirSync(dirname(at(path)), { recursive: true })
    writeFileSync(at(path), content, { mode: content.startsWith('#!') ? 0o755 : 0o600 })
  }
  for (const [path, content] of Object.entries({ 'work/file': '', 'user/file': '', ...files }))
    write(path, content)
  const env = {
    PATH: `${at('bin')}:${process.env.PATH}`,
    HOME: at('user'),
    WAGGLE_HOME: at('waggle'),
    ...variables,
  }
  const options = (executor: string, settings: Settings = {}) => ({
    ...{ executor, settings, env, home: at('waggle/agent') },
    workspace: { root: at('work'), scratch: false },
  })
  async function start(executor: string, settings?: Settings) {
    const agent = await launchExecutor(options(executor, settings))
    cleanUps.push(() => agent.stop())
    return agent
  }
  async function run(executor: string, script: string, settings?: Settings) {
    const agent = await start(executor, settings)
    agent.stdin.end(script)
    return { stdout: await text(agent.stdout), ...(await agent.exited), agent }
  }
  return { at, write, options, start, run, read: (path: string) => readFileSync(at(path), 'utf8') }
}

async function server(where: string | { host: string; port: 0 } = { host: '127.0.0.1', port: 0 }) {
  const listening = createServer((_, response) => response.end('reached')).listen(where)
  await once(listening, 'listening')
  cleanUps.push(() => listening.close())
  return (listening.address() as AddressInfo).port
}

sandboxed(
  'an agent gets no secret but those named, and writes only in the workspace and its home',
  async () => {
    const logins = [
      '.ssh/id',
      '.gemini/oauth_creds.json',
      '.local/share/opencode/auth.json',
      '.config/opencode/opencode.json',
    ]
    const { at, run, read } = machine(
      {
        ...Object.fromEntries(logins.map((path) => [`user/${path}`, 'a-secret'])),
        'waggle/store': 'a-secret',
        'user/.gitconfig': '[user]\nname = Ada\n',
        'user/.npm/file': '',
      },
      { OPENAI_API_KEY: 'a-secret', MY_TOKEN: 'named-by-the-user', XDG_DATA_HOME: '/elsewhere' },
    )
    const secrets = [...logins.map((path) => at(`user/${path}`)), at('waggle/store')].join(' ')
    const script = `env; cat ${secrets} 2>/dev/null; git config user.name; echo $MY_TOKEN >&2
    touch made ~/session ~/.npm/cached ${at('user/made')} ${at('made')} 2>/dev/null; exit 7`
    const { stdout, stderr, exitCode, agent } = await run(`acp:bash -s ${secrets}`, script, {
      executorEnv: ['MY_TOKEN'],
    })

    expect(stdout).not.toMatch(/a-secret|XDG_DATA_HOME/)
    expect(stdout.split('\n')).toEqual(
      expect.arrayContaining(['MY_TOKEN=named-by-the-user', `HOME=${at('waggle/agent')}`, 'Ada']),
    )
    expect({ stderr, exitCode, cwd: agent.cwd }).toEqual({
      stderr: '[MY_TOKEN hidden]\n',
      exitCode: 7,
      cwd: at('work'),
    })
    expect(['work/made', 'waggle/agent/session', 'user/.npm/cached'].map(read)).toEqual(['', '', ''])
    expect(['user/made', 'made'].map(at).filter(existsSync)).toEqual([])
  },
)

sandboxed('an agent in /tmp starts with its packages, and sees no socket or secret beside it', async () => {
  const { at, write, run } = machine({
    'tool/node_modules/greeting/index.js': 'module.exports = "hello"',
    'tool/src/shell.mjs': 'export { spawnSync } from "node:child_process"',
    'tool/src/the agent.mjs': `import greeting from 'greeting'; import { spawnSync } from './shell.mjs'
      console.log(greeting); spawnSync('bash', { stdio: 'inherit' })`,
    'tool/src/.env': 'a-secret',
    'other/notes': 'a-secret',
    'user/own agent': SHELL,
  })
  await server(at('tool/src/socket'))
  write('wrappers/agent', `#!/bin/sh\nexec node '${at('tool/src/the agent.mjs')}' "$@"\n`)
  mkdirSync(at('bin'))
  symlinkSync(at('wrappers/agent'), at('bin/agent'))
  // An agent could have made this link.
  symlinkSync(at('other/notes'), at('work/notes.js'))
  const script = `cat ${at('tool/src/.env')} ${at('other/notes')}; curl -s --unix-socket ${at('tool/src/socket')} http://localhost/`

  for (const executor of [`acp:node "${at('tool/src/the agent.mjs')}" ${at('work/notes.js')}`, 'acp:agent'])
    expect((await run(executor, script)).stdout).toBe('hello\n')
  for (const executor of ['acp:~/"own agent"', 'acp:"$HOME/own agent"'])
    expect((await run(executor, 'echo started')).stdout).toBe('started\n')
})

sandboxed("an agent reaches its preset's host and the run's, and no other", async () => {
  const [model, allowed, other] = [await server(), await server(), await server()]
  const { start } = machine(
    { 'bin/gemini': SHELL },
    { GEMINI_API_KEY: 'key', GOOGLE_GEMINI_BASE_URL: `http://127.0.0.1:${model}` },
  )
  const agent = await start('gemini', { allowHosts: [`localhost:${allowed}`] })
  let said = ''
  agent.stdout.on('data', (bytes) => (said += bytes))
  async function get(address: string, flags = '') {
    said = ''
    agent.stdin.write(`curl -sf ${flags} ${address}; echo .\n`)
    await until(() => said.endsWith('.\n'))
    return said === 'reached.\n'
  }

  expect([await get(`127.0.0.1:${model}`), await get(`localhost:${allowed}`)]).toEqual([true, true])
  expect([await get(`localhost:${other}`), await get(`localhost:${other}`, '--noproxy ""')]).toEqual([
    false,
    false,
  ])
  expect(await get('http://unlisted.test')).toBe(false)
  expect(agent.takeHostUse()).toEqual({ needed: ['unlisted.test'], used: [] })

  agent.setRules({})
  expect([await get(`127.0.0.1:${model}`), await get(`localhost:${allowed}`)]).toEqual([true, false])
  await agent.stop()
  expect((await agent.exited).stderr).toContain(`Blocked localhost:${allowed}`)
})

for (const sandbox of [undefined, 'off'] as const) {
  const files = {
    'bin/gemini': SHELL,
    'user/.gemini/settings.json': '{ "security": { "auth": { "selectedType": "oauth-personal" } } }',
    'user/.gemini/oauth_creds.json': '{ "refresh_token": "the-login" }',
  }
  const COPY = 'waggle/agent/.gemini/oauth_creds.json'
  const daemon = (name: number) => `sleep 1000.${process.pid}${name}${sandbox ? 1 : 2}`

  sandboxed(`with the sandbox ${sandbox ?? 'on'}, a stop leaves no process and no login`, async () => {
    const { at, start, read } = machine(files)
    const agent = await start('gemini', { sandbox })
    agent.stdin.write(`(setsid ${daemon(1)} &)\n`)
    await until(() => isAlive(daemon(1)))
    expect(read(COPY)).toContain('the-login')
    await Promise.all([agent.stop(), agent.stop()])
    expect([isAlive(daemon(1)), existsSync(at(COPY))]).toEqual([false, false])
  })

  sandboxed(`with the sandbox ${sandbox ?? 'on'}, nor does a SIGKILL of the worker`, async () => {
    const { at, options } = machine(files)
    const program = `const { launchExecutor } = await import(${JSON.stringify(builtFile('adapters/executors/launch.js'))})
      const agent = await launchExecutor(${JSON.stringify(options('gemini', { sandbox }))})
      agent.stdin.write('(setsid ${daemon(2)} &); sleep 1000\\n')`
    const worker = spawn(process.execPath, ['--input-type=module', '-e', program], { stdio: 'inherit' })
    cleanUps.push(() => worker.kill('SIGKILL'))
    await until(() => isAlive(daemon(2)))
    expect(existsSync(at(COPY))).toBe(true)
    worker.kill('SIGKILL')
    await until(() => !isAlive(daemon(2)) && !existsSync(at(COPY)))
  })
}

sandboxed("a link that an agent leaves in its home does not lead Waggle to the user's files", async () => {
  const settings = '{ "security": { "auth": { "selectedType": "oauth-personal" } } }'
  const { at, run, read } = machine({
    'bin/gemini': SHELL,
    'user/.gemini/settings.json': settings,
    'user/.gemini/oauth_creds.json': '{}',
  })
  await run('gemini', `rm -r ~/.gemini; ln -s ${at('user/.gemini')} ~/.gemini`)
  rmSync(at('waggle/agent/.gemini'), { recursive: true })
  symlinkSync(at('user/.gemini'), at('waggle/agent/.gemini'))
  expect((await run('gemini', 'cat ~/.gemini/settings.json')).stdout).toContain('"enableAutoUpdate": false')
  expect([read('user/.gemini/settings.json'), read('user/.gemini/oauth_creds.json')]).toEqual([
    settings,
    '{}',
  ])
})

sandboxed('a refreshed token passes between the agent and the user, and nothing else does', async () => {
  const FILE = '.local/share/opencode/auth.json'
  const login = (n: number) => ({ type: 'oauth', refresh: `refresh-${n}`, access: `access-${n}`, expires: n })
  const other = { groq: { type: 'api', key: 'another-key' } }
  const { start, read, write } = machine({
    'bin/opencode': SHELL,
    [`user/${FILE}`]: JSON.stringify({ openai: login(1), ...other }),
  })
  const agent = await start('opencode')
  expect(JSON.parse(read(`waggle/agent/${FILE}`))).toEqual({ openai: login(1) })

  write(`user/${FILE}`, JSON.stringify({ openai: login(2), ...other }))
  await until(() => read(`waggle/agent/${FILE}`).includes('refresh-2'))

  const refreshed = {
    openai: { ...login(3), enterpriseUrl: 'other.test' },
    'https://other.test': { type: 'wellknown' },
  }
  agent.stdin.write(`echo '${JSON.stringify(refreshed)}' > ~/${FILE}; echo written\n`)
  await once(agent.stdout, 'data')
  await agent.stop()
  expect(JSON.parse(read(`user/${FILE}`))).toEqual({ openai: login(3), ...other })
})

sandboxed('a named variable that is the path of a hidden file shows that file alone', async () => {
  const { at, options } = machine({ 'user/.aws/named': 'named\n', 'user/.aws/other': 'a-secret' })
  const given = options('acp:bash', { executorEnv: ['KEY_FILE'] })
  const agent = await launchExecutor({ ...given, env: { ...given.env, KEY_FILE: at('user/.aws/named') } })
  agent.stdin.end(`cat ${at('user/.aws')}/*`)
  expect(await text(agent.stdout)).toBe('named\n')
})
