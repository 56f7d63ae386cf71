import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { runWithHosts } from '../../src/adapters/hosts/for-command.js'
import { findProgram } from '../../src/adapters/shell/programs.js'
import { needs } from '../support/programs.js'
import { succeeded, workspaceWith } from './workspace.js'

const cleanups: (() => void)[] = []
afterAll(() => cleanups.forEach((cleanup) => cleanup()))

/** A stand-in for the proxy. It says what it was asked for, and tunnels only to port 5432, where it echoes. */
async function fakeProxy(name: string, folder: string) {
  const server = createServer((request, response) => response.end(`${name} got ${request.url}\n`))
  server.on('connect', ({ url }, socket) => {
    socket.on('error', () => undefined)
    if (url !== 'localhost:5432') return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\nrefused\n')
    socket.write('HTTP/1.1 200 OK\r\n\r\ngreeting\n')
    socket.pipe(socket)
  })
  const path = join(folder, name)
  await once(server.listen(path), 'listening')
  cleanups.push(() => server.close())
  return path
}

needs('bwrap').describe("the sandbox's loopback", () => {
  // Outside /tmp, which a sandbox never sees.
  const folder = mkdtempSync('/var/tmp/waggle-proxies-')
  afterAll(() => rmSync(folder, { recursive: true }))
  const { run, request } = workspaceWith({}, { access: 'write' })

  test("has the command's own proxy in place of the machine's, and no proxy's socket", async () => {
    const [a, b] = await Promise.all([fakeProxy('a', folder), fakeProxy('b', folder)])
    const env = {
      ...request.env,
      https_proxy: 'http://old.test',
      npm_config_proxy: 'x',
      NO_PROXY: '*',
      GOPROXY: 'kept',
    }
    const command = `curl -s http://site.test/page; ls ${folder}; echo $GOPROXY $npm_config_proxy
      printenv {HTTP,HTTPS,ALL}_PROXY {http,https,all}_proxy | uniq -c | awk '{ print $1 }'`
    expect(await Promise.all([a, b].map((proxySocket) => run(command, { env, proxySocket })))).toEqual(
      ['a', 'b'].map((name) => succeeded(`${name} got http://site.test/page\nkept\n6\n`)),
    )
  })

  test('has the named ports of the machine, as far as the proxy agrees', async () => {
    const shared = { proxySocket: await fakeProxy('c', folder), owner: 'ports' }
    const talk = 'exec 5<>/dev/tcp/localhost/5432 && echo ping >&5 && head -n 2 <&5'
    expect((await run(talk, shared)).output).toContain('Connection refused')
    expect(await run(talk, { ...shared, hostPorts: [5432] })).toEqual(succeeded('greeting\nping\n'))
    expect((await run(talk, shared)).output).toContain('Connection refused')
    expect(
      await run('cat </dev/tcp/127.0.0.1/80', { proxySocket: shared.proxySocket, hostPorts: [80] }),
    ).toEqual(succeeded(''))
  })

  test('serves a later command only if no packet has crossed it', async () => {
    const proxySocket = await fakeProxy('spare', folder)
    const env = { ...request.env, PATH: `${request.env.PATH}:/nowhere` }
    // The kernel gives a new namespace the number of one that has ended, but the proxy has a random port.
    const idAfter = async (command: string) =>
      (await run(`${command}; readlink /proc/self/ns/net; echo $HTTP_PROXY`, { env, proxySocket })).output

    const first = await idAfter('true')
    expect(first).toMatch(/^net:/)
    expect(await idAfter('curl -so /dev/null http://site.test')).toBe(first)
    expect(await idAfter('true')).not.toBe(first)
  })

  test("blames the sandbox for no failure to reach the agent's own server, or D-Bus", async () => {
    const ownPorts = () => Promise.resolve([3000])
    const hintAfter = async (line: string) =>
      (await run(`echo ${line}`, { ownPorts })).output.includes('--allow-network')
    const lines = [
      'Failed to connect to localhost port 3000',
      'Failed to connect to the bus',
      'ECONNREFUSED 127.0.0.1:5432',
    ]
    expect(await Promise.all(lines.map(hintAfter))).toEqual([false, false, true])
  })

  test('is missed in the hint while nsenter is, and is tried again', async () => {
    const bin = join(request.env.HOME, 'bin')
    const install = (name: string) => symlinkSync(findProgram(name, process.env)!, join(bin, name))
    mkdirSync(bin)
    for (const name of ['bwrap', 'curl']) install(name)
    const more = {
      env: { ...request.env, PATH: bin },
      owner: 'bare',
      proxySocket: await fakeProxy('e', folder),
    }
    expect((await run('curl -sS http://a.test/', more)).output).toMatch(
      /no proxy.*nsenter is not on the PATH/,
    )
    install('nsenter')
    expect(await run('curl -sS http://a.test/', more)).toEqual(succeeded('e got http://a.test/\n'))
  })

  test('gives the hosts that a failed background command was blocked from', async () => {
    const background = { print: () => undefined, onStart: () => undefined }
    const { signal } = new AbortController()
    const result = await runWithHosts(
      { ...request, command: 'curl -fs http://a.test/', background, signal },
      {},
    )
    expect(result).toMatchObject({
      output: expect.stringContaining('Blocked a.test'),
      hosts: { needed: ['a.test'] },
    })
  })

  test("has a folder for Chrome's profile, without which it does not start", async () => {
    expect(await run('mkdir -p "$CHROME_CONFIG_HOME/chromium-headless"')).toEqual(succeeded(''))
  })

  test('is shared by the commands of one owner alone, and bypasses the proxy', async () => {
    const proxySocket = await fakeProxy('d', folder)
    const stop = new AbortController()
    const serve = `node -e "require('http').createServer((_, r) => r.end('up')).listen(8123, () => console.log('ready'))"`
    let server: Promise<unknown> | undefined
    await new Promise(
      (onOutput) => (server = run(serve, { owner: 'one', proxySocket, signal: stop.signal, onOutput })),
    )
    const results = await Promise.all(
      ['one', 'two', undefined].map((owner) => run('curl -s localhost:8123', { owner, proxySocket })),
    )
    stop.abort()
    await server
    expect(results).toMatchObject([succeeded('up'), { exitCode: 7 }, { exitCode: 7 }])
  })
})
