// The resolver is a stub, and the machine's proxy connects every host to loopback, so nothing leaves the machine.
import { once } from 'node:events'
import { request } from 'node:http'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { jest } from '@jest/globals'
import { withHostProxy } from '../../src/adapters/hosts/index.js'
import { requireNoTemporal } from '../../src/adapters/hosts/temporal.js'
import { pageTool } from '../../src/adapters/tools/page.js'
import { decisionIn } from '../../src/domain/network/question.js'
import { folder, json, redirect, site, status } from '../sources/support.js'
import { startProxy } from '../support/proxy.js'
import { PUBLIC, stubResolver } from '../support/resolver.js'

const ADDRESSES = {
  'news.site.test': [PUBLIC],
  'other.test': [PUBLIC],
  'refused.test': [PUBLIC],
  'gateway.site.test': ['203.0.113.9'],
  'wiki.site.test': ['10.1.2.3'],
  'both.site.test': [PUBLIC, '::ffff:10.1.2.3'],
  'here.site.test': ['127.0.0.1'],
  'temporal.test': ['10.9.9.9'],
  'alias.site.test': ['10.9.9.9'],
}
const upstream = await startProxy({ login: 'ann:made-up', refuse: /refused\.test/ })
const server = await site({ '*': 'Bees dance.' })
const { port } = server
const baseEnv = { WAGGLE_HOME: folder(), HTTP_PROXY: `ann:made-up@${upstream.host}` }

let lookups: string[]
beforeEach(() => {
  lookups = stubResolver((host) => ADDRESSES[host] ?? [])
  upstream.seen.length = 0
})
afterEach(() => jest.restoreAllMocks())
afterAll(() => upstream.close())

/** Asks for the test's server under this name, by plain HTTP and by a tunnel. Gives `reached`, or why not. */
const visit = (host: string, rules: object, env = {}) =>
  withHostProxy({ env: { ...baseEnv, ...env }, rules }, async (proxy) => {
    const { socketPath } = proxy
    const [plain] = await once(
      request({ socketPath, path: `http://${host}:${port}/a?b`, agent: false }).end(),
      'response',
    )
    const body = await text(plain)
    const tunnel = connect(socketPath)
    tunnel.write(
      `CONNECT ${host}:${port} HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n`,
    )
    const tunnelled = await text(tunnel)
    const [refusal] = proxy.traffic.refusals
    const reached = [body, tunnelled].map((reply) => reply.includes('Bees dance.'))
    expect(reached).toEqual([!refusal, !refusal])
    if (refusal) expect(tunnelled).toMatch(/^HTTP\/1.1 403 No connection to /)
    return refusal?.why ?? 'reached'
  })

test.each([
  ['NEWS.site.test.', { allowHosts: ['news.site.test'] }, 'reached'],
  ['news.site.test', { allowHosts: ['*.site.test'] }, 'reached'],
  ['news.site.test', { grantedHosts: ['news.site.test'] }, 'reached'],
  ['news.site.test', { allowNetwork: true }, 'reached'],
  ['news.site.test', { allowHosts: ['news.site.test:443', 'site.test'] }, 'unlisted'],
  [PUBLIC, { allowHosts: ['news.site.test'] }, 'unlisted'],
  ['gateway.site.test', { grantedHosts: ['gateway.site.test'] }, 'reached'],
  ['203.0.113.9', { allowNetwork: true }, 'private'],
  ['wiki.site.test', { allowHosts: ['wiki.site.test'] }, 'reached'],
  ['wiki.site.test', { allowHosts: ['*.site.test'] }, 'private'],
  ['wiki.site.test', { grantedHosts: ['wiki.site.test'] }, 'private'],
  ['both.site.test', { allowNetwork: true }, 'private'],
  ['10.1.2.3', {}, 'private'],
  ['10.1.2.3', { allowHosts: ['10.1.2.3'] }, 'reached'],
  ['db.internal', {}, 'private'],
  ['localhost', { grantedHosts: [`localhost:${port}`] }, 'private'],
  ['0x7f.1', { allowHosts: ['localhost:1'] }, 'private'],
  ['127.0.0.1', { allowHosts: [`localhost:${port}`] }, 'reached'],
  ['localhost', { allowHosts: [`localhost:${port}`] }, 'reached'],
  ['here.site.test', { allowHosts: ['here.site.test'] }, 'private'],
  ['here.site.test', { allowHosts: [`here.site.test:${port}`] }, 'reached'],
  ['unknown.site.test', { allowHosts: ['unknown.site.test'] }, 'reached'],
  ['unknown.site.test', { allowHosts: ['*.site.test'] }, 'unchecked'],
  ['refused.test', { allowHosts: ['refused.test'] }, 'upstream'],
])('%s with %j: %s', async (host, rules, outcome) => {
  expect(await visit(host, rules)).toBe(outcome)
})

test('a name that is not allowed is never looked up', async () => {
  expect(await visit('secret.other.test', { allowHosts: ['other.test'] })).toBe('unlisted')
  expect([lookups, upstream.seen]).toEqual([[], []])
})

test("the machine's proxy gets the checked address of a granted host, and the name of a named one", async () => {
  await visit('news.site.test', { grantedHosts: ['news.site.test'] })
  await visit('other.test', { allowHosts: ['other.test'] })
  expect(upstream.seen).toEqual([
    ...Array(2).fill(`CONNECT ${PUBLIC}:${port}`),
    `GET http://other.test:${port}/a?b`,
    `CONNECT other.test:${port}`,
  ])
  expect(JSON.stringify(server.requests)).not.toContain('proxy-authorization')
})

test('plain HTTP keeps its method and body, and a closed port is a failure that may pass', async () => {
  const closed = await startProxy()
  await closed.close()
  const rules = { allowHosts: [`localhost:${port}`, closed.host] }
  await withHostProxy({ env: baseEnv, rules }, async ({ socketPath, traffic }) => {
    const send = async (path: string) => {
      const sent = request({ socketPath, path, method: 'POST', agent: false })
      sent.write('in ')
      return (await once(sent.end('chunks'), 'response'))[0].resume().statusCode
    }
    expect([await send(server.origin), await send(closed.url), await send('/no-host')]).toEqual([
      200, 502, 400,
    ])
    expect(server.requests.at(-1)?.body).toBe('in chunks')
    expect(traffic.refusals).toMatchObject([
      { why: 'unreachable', detail: expect.stringContaining('ECONNREFUSED') },
    ])
  })
})

test('NO_PROXY and WAGGLE_TRUST_PROXY are honoured', async () => {
  const rules = { allowHosts: ['*.site.test'] }
  expect(await visit('unknown.site.test', rules, { NO_PROXY: 'site.test' })).toBe('unresolved')
  expect(upstream.seen).toEqual([])
  expect(await visit('unknown.site.test', rules, { WAGGLE_TRUST_PROXY: '1' })).toBe('reached')
})

test.each([
  ['temporal.test', 'Temporal.Test.'],
  ['temporal.test', 'alias.site.test'],
  ['temporal.test', '10.9.9.9'],
  ['localhost', 'here.site.test'],
  ['127.0.0.1', '[::ffff:7f00:1]'],
])('Temporal at %s is refused as %s, also if named', async (address, host) => {
  const env = { TEMPORAL_ADDRESS: `${address}:${port}` }
  const rules = { allowHosts: [`${host.toLowerCase().replace(/\.$/, '')}:${port}`] }
  expect(await visit(host, rules, env)).toBe('temporal')
  await expect(requireNoTemporal(rules, env)).rejects.toThrow(/Temporal listens there/)
})

test("the UI's port of a Temporal on loopback is refused, though no process of it is seen", async () => {
  const env = { TEMPORAL_ADDRESS: `localhost:${port - 1000}` }
  expect(await visit('localhost', { allowHosts: [`localhost:${port}`] }, env)).toBe('temporal')
})

test.each([
  [['yes', 'Y', ' Allow once ', 'once.', 'approve'], 'once'],
  [['always', 'Allow always', 'Yes, always!'], 'always'],
  [['no', 'Deny', 'yes, but only for tests', 'not always', 'alway', 'always?'], 'deny'],
])('the answers %j mean %s', (answers, decision) => {
  expect(answers.map(decisionIn)).toEqual(answers.map(() => decision))
})

describe('the page tool', () => {
  const read = (input: object, settings: object = { grantedHosts: ['news.site.test'] }) =>
    pageTool.run(input, {
      settings,
      env: baseEnv,
      signal: new AbortController().signal,
      redact: (text) => text,
    })

  test('gives the text of a page, with its headings and links', async () => {
    const html =
      '<title>Bees</title><nav>Menu</nav><h1>Dance</h1><p>See <a href="/more">more</a>.<script>x</script>'
    const { port } = await site({
      '/': redirect('/bees'),
      '/bees': html,
      '/data': json({ version: '1.2.3' }),
    })
    const origin = `http://news.site.test:${port}`
    expect(await read({ url: origin })).toMatchObject({
      text: `Bees\n${origin}/bees\n\n# Dance\n\nSee [more](${origin}/more).`,
      isError: false,
    })
    expect((await read({ url: `${origin}/data` })).text).toContain('1.2.3')
  })

  test('keeps the indentation of code', async () => {
    const code = 'def dance():\n    if near:\n        circle()'
    const { port } = await site({
      '/': `<p>Use it:<pre><code>${code}</code></pre>`,
      '/a.py': status(200, { 'content-type': 'text/plain' }, code),
    })
    for (const path of ['/', '/a.py'])
      expect((await read({ url: `http://news.site.test:${port}${path}` })).text).toContain(code)
  })

  test('reads a long page in parts that leave nothing out', async () => {
    const lines = Array.from({ length: 4000 }, (_, index) => `Line ${index}.`)
    const { port } = await site({ '*': lines.map((line) => `<p>${line}`).join('') })
    const seen: string[] = []
    for (let offset = 0; !Number.isNaN(offset);) {
      const { text } = await read({ url: `http://news.site.test:${port}`, offset })
      expect(text.length).toBeLessThan(24_000)
      seen.push(...(text.match(/Line \d+\./g) ?? []))
      offset = Number(/call again with offset (\d+)/.exec(text)?.[1])
    }
    expect(seen).toEqual(lines)
  })

  test.each([
    [
      `http://other.test:${port}/`,
      /Blocked other.test:\d+: it is not an allowed host/,
      [`other.test:${port}`],
    ],
    [`https://other.test/`, /Blocked other.test: it is not an allowed host/, ['other.test']],
    [server.origin, /private address/, []],
    ['/', /redirects more than 5 times/, []],
  ])('checks a redirect to %s', async (target, problem, needed) => {
    const { port } = await site({ '*': redirect(target) })
    const result = await read({ url: `http://news.site.test:${port}` })
    expect(result).toMatchObject({ isError: true, text: expect.stringMatching(problem), hosts: { needed } })
  })

  test('says why a page cannot be read', async () => {
    const { port } = await site({
      '/huge': status(200, { 'content-length': 2 ** 30 }, 'x'),
      '/gone': status(404),
    })
    const problemAt = async (url: string) => (await read({ url })).text
    expect(await problemAt(`http://news.site.test:${port}/huge`)).toMatch(/limit of 20 MB/)
    expect(await problemAt(`http://news.site.test:${port}/gone`)).toMatch(/HTTP 404/)
    expect(await problemAt('file:///notes.txt')).toMatch(/http or https/)
  })

  test('reads any public host with the network on, and no private one', async () => {
    const rules = { allowNetwork: true }
    expect((await read({ url: `http://other.test:${port}` }, rules)).text).toContain('Bees dance.')
    expect((await read({ url: server.origin }, rules)).text).toContain(`--allow-host 127.0.0.1:${port}`)
  })
})
