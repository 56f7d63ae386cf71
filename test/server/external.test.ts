import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { connect as connectHttp2, createSecureServer } from 'node:http2'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { NativeConnection } from '@temporalio/worker'
import { connect, hasSearchAttributes, inspectServer, runUrl } from '../../src/temporal/index.js'
import { needs } from '../support/programs.js'
import { atEnd, listen, quiet, refusal, tempFolder } from './support.js'

const { TEMPORAL_ADDRESS, WAGGLE_HOME } = process.env
const shared = { TEMPORAL_ADDRESS, WAGGLE_HOME }

async function open(env) {
  const server = await connect(env, quiet)
  atEnd(() => server.close())
  return server
}

test('TEMPORAL_ADDRESS uses that server, and has links only with TEMPORAL_UI_URL', async () => {
  const plain = await open(shared)
  expect(plain).toMatchObject({ address: TEMPORAL_ADDRESS, namespace: 'default', embedded: false })
  expect(await hasSearchAttributes(plain)).toBe(true)
  expect(runUrl(plain, 'r')).toBeUndefined()
  const linked = await open({ ...shared, TEMPORAL_UI_URL: 'http://localhost:8233/' })
  expect(runUrl(linked, 'r')).toBe('http://localhost:8233/namespaces/default/workflows/r')
  expect(existsSync(join(WAGGLE_HOME!, 'server'))).toBe(false)
})

test('a namespace without the attributes is told apart', async () => {
  const { client } = await open(shared)
  await client.workflowService.registerNamespace({
    namespace: 'bare',
    workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
  })
  const bare = await open({ ...shared, TEMPORAL_NAMESPACE: 'bare' })
  expect(bare.client.options.namespace).toBe('bare')
  expect(await hasSearchAttributes(bare)).toBe(false)
})

test.each([
  [{ TEMPORAL_NAMESPACE: 'absent' }, /no namespace "absent".*TEMPORAL_NAMESPACE/],
  [{ TEMPORAL_ADDRESS: `http://${TEMPORAL_ADDRESS}` }, /host:port/],
  [{ TEMPORAL_ADDRESS: '127.0.0.1:99999' }, /host:port/],
  [{ TEMPORAL_TLS: 'true' }, /Cannot reach Temporal at .* over TLS/],
  [{ TEMPORAL_TLS: 'perhaps' }, /TEMPORAL_TLS must be true or false/],
  [{ TEMPORAL_API_KEY: 'two\nlines' }, /TEMPORAL_API_KEY contains an invalid character/],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(WAGGLE_HOME!, 'absent.pem') }, /Cannot read .*CA_CERT_PATH/],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_DATA: 'text' }, /holds no certificate/],
  [{ TEMPORAL_TLS_CLIENT_CERT_DATA: 'text' }, /Set TEMPORAL_TLS_CLIENT_KEY_PATH too/],
  [{ TEMPORAL_TLS_CLIENT_CERT_DATA: 'a', TEMPORAL_TLS_CLIENT_KEY_DATA: 'b' }, /matching pair/],
  [{ TEMPORAL_TLS_CLIENT_KEY_DATA: 'a', TEMPORAL_TLS_CLIENT_KEY_PATH: 'b' }, /Unset one/],
  [{ TEMPORAL_TLS_DISABLE_HOST_VERIFICATION: 'true' }, /TEMPORAL_TLS_SERVER_NAME/],
])('%j is refused in one line', async (settings, expected) => {
  const env = { ...shared, ...settings }
  expect(await refusal(connect(env, quiet))).toMatch(expected)
  expect(await inspectServer(env)).toEqual({ ok: false, detail: expect.stringMatching(expected) })
})

test.each([
  ['hangs up', (socket) => socket.destroy()],
  ['never answers', () => {}],
])('a server that %s is reported, and nothing is written', async (_, serve) => {
  const { address } = await listen(0, serve)
  const home = join(await tempFolder(), 'home')
  const message = await refusal(connect({ TEMPORAL_ADDRESS: address, WAGGLE_HOME: home }, quiet))
  expect(message).toContain(`Cannot reach Temporal at ${address}`)
  expect(existsSync(home)).toBe(false)
})

needs('openssl').describe('through a proxy that demands a client certificate and a key', () => {
  const KEY = 'key-for-this-test'
  let env: Record<string, string | undefined>

  beforeAll(async () => {
    const folder = await tempFolder()
    const openssl = (line: string) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' })
    const pem = (name: string) => readFileSync(join(folder, name), 'utf8')
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
    openssl(`${request} -subj /CN=ca -keyout ca.key -out ca.pem`)
    openssl(
      `${request} -subj /CN=leaf -keyout leaf.key -out leaf.pem -CA ca.pem -CAkey ca.key ` +
        '-addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE',
    )

    const upstream = connectHttp2(`http://${TEMPORAL_ADDRESS}`)
    const proxy = createSecureServer({
      key: pem('leaf.key'),
      cert: pem('leaf.pem'),
      ca: pem('ca.pem'),
      requestCert: true,
    })
    proxy.on('stream', (stream, headers) => {
      const refuse = (status: number) =>
        stream.respond({ 'content-type': 'application/grpc', 'grpc-status': status }, { endStream: true })
      stream.on('error', () => {})
      if (headers.authorization !== `Bearer ${KEY}`) return refuse(16)
      // As Temporal Cloud does.
      if (headers[':path']!.includes('OperatorService')) return refuse(7)
      const call = stream.pipe(upstream.request({ ...headers, ':scheme': 'http' }))
      call.on('response', (reply) => {
        stream.respond(reply, { waitForTrailers: true })
        const trailers = once(call, 'trailers')
        stream.on('wantTrailers', async () => stream.sendTrailers((await trailers)[0]))
        call.pipe(stream)
      })
    })
    await once(proxy.listen(0, '127.0.0.1'), 'listening')
    atEnd(() => {
      upstream.destroy()
      proxy.close()
    })
    env = {
      WAGGLE_HOME,
      TEMPORAL_ADDRESS: `127.0.0.1:${(proxy.address() as AddressInfo).port}`,
      TEMPORAL_API_KEY: KEY,
      TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, 'ca.pem'),
      TEMPORAL_TLS_CLIENT_CERT_PATH: join(folder, 'leaf.pem'),
      TEMPORAL_TLS_CLIENT_KEY_DATA: pem('leaf.key'),
    }
  })

  test("a client and a worker's connection both get through", async () => {
    const server = await open(env)
    expect((await server.client.workflow.count("WorkflowId = 'none'")).count).toBe(0)
    const native = await NativeConnection.connect(server.connectionOptions)
    const { namespaceInfo } = await native.workflowService.describeNamespace({ namespace: 'default' })
    await native.close()
    expect(namespaceInfo!.name).toBe('default')
  })

  test('attributes that we may not ask about count as absent', async () => {
    expect(await hasSearchAttributes(await open(env))).toBe(false)
  })

  test.each([
    ['a wrong key', { TEMPORAL_API_KEY: 'some-other-key' }, /refused access.*TEMPORAL_API_KEY/],
    ['an unknown authority', { TEMPORAL_TLS_SERVER_CA_CERT_PATH: '' }, /over TLS \(.*certificate/],
    ['another name', { TEMPORAL_TLS_SERVER_NAME: 'other.test' }, /over TLS \(.*other\.test/],
    ['no certificate', { TEMPORAL_TLS_CLIENT_CERT_PATH: '', TEMPORAL_TLS_CLIENT_KEY_DATA: '' }, /over TLS/],
    ['TLS turned off', { TEMPORAL_TLS: 'False' }, /without TLS/],
  ])('%s is refused', async (_, settings, expected) => {
    expect(await refusal(connect({ ...env, ...settings }, quiet))).toMatch(expected)
  })
})
