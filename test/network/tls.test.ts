// Each case is a process of its own, since Node reads NODE_EXTRA_CA_CERTS as it starts. Its exit also shows that
// open connections keep no process alive.
import { execFile, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { folder } from '../sources/support.js'
import { needs } from '../support/programs.js'
import { startProxy } from '../support/proxy.js'

const SCRIPT = `
  import dns from 'node:dns'
  import { fetchFor } from ${JSON.stringify(builtFile('adapters/network.js'))}
  import { fetchPublic } from ${JSON.stringify(builtFile('adapters/research/sources/web/guard.js'))}
  dns.lookup = (host, options, done) => done(null, [{ address: '203.0.114.7', family: 4 }])
  const url = new URL(process.argv[1])
  for (const send of [await fetchFor(process.env), (url) => fetchPublic(url, {}, process.env)])
    console.log(await send(url).then((reply) => reply.text(), (error) => error.message))`

const PAGE_SCRIPT = `
  import dns from 'node:dns'
  import { pageTool } from ${JSON.stringify(builtFile('adapters/tools/page.js'))}
  dns.lookup = (host, options, done) => done(null, [{ address: '203.0.114.7', family: 4 }])
  const context = { settings: { allowHosts: ['*.test'] }, env: process.env, signal: new AbortController().signal }
  console.log((await pageTool.run({ url: process.argv[1] }, { ...context, redact: (text) => text })).text)`

needs('openssl').describe('HTTPS through a proxy', () => {
  const root = folder()
  const pem = join(root, 'cert.pem')
  let proxy, server, port
  beforeAll(async () => {
    const request =
      'req -x509 -newkey rsa:2048 -nodes -subj /CN=news.test -addext subjectAltName=DNS:news.test'
    execFileSync('openssl', `${request} -keyout key.pem -out cert.pem`.split(' '), {
      cwd: root,
      stdio: 'pipe',
    })
    const tls = {
      key: readFileSync(join(root, 'key.pem')),
      cert: readFileSync(pem),
      keepAliveTimeout: 600_000,
    }
    server = createServer(tls, ({ socket, headers }, response) =>
      response.end(`${socket.servername} ${headers['proxy-authorization']}`),
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    port = server.address().port
    proxy = await startProxy({ login: 'ann:made-up' })
  })
  afterAll(async () => {
    await proxy.close()
    server.close()
  })

  async function replies(host: string, env = {}, script = SCRIPT) {
    const args = ['--input-type=module', '-e', script, `https://${host}:${port}/`]
    const options = { env: { HTTPS_PROXY: `ann:made-up@${proxy.host}`, ...env }, timeout: 30_000 }
    return (await promisify(execFile)(process.execPath, args, options)).stdout.trim().split('\n')
  }

  test("names the site in TLS, also by a checked address, and keeps the proxy's login from it", async () => {
    expect(await replies('news.test', { NODE_EXTRA_CA_CERTS: pem })).toEqual(
      Array(2).fill('news.test undefined'),
    )
    expect(proxy.seen).toEqual([`CONNECT news.test:${port}`, `CONNECT 203.0.114.7:${port}`])
  })

  test('the page tool checks the certificate against the name', async () => {
    const env = { NODE_EXTRA_CA_CERTS: pem, WAGGLE_HOME: root }
    expect((await replies('news.test', env, PAGE_SCRIPT)).at(-1)).toBe('news.test undefined')
    expect(await replies('other.test', env, PAGE_SCRIPT)).toEqual([
      expect.stringMatching(/^Not read.*altnames/),
    ])
  })

  test("refuses another site's certificate", async () => {
    expect(await replies('other.test', { NODE_EXTRA_CA_CERTS: pem })).toEqual(
      Array(2).fill(expect.stringContaining('does not match')),
    )
  })

  test('names the fix for an unknown authority', async () => {
    expect(await replies('news.test')).toEqual(Array(2).fill(expect.stringContaining('NODE_EXTRA_CA_CERTS')))
  })
})
