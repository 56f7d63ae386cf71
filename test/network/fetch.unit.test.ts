import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals'
import { fetchFor, headersIn } from '../../src/adapters/network.js'
import { proxyFor, proxySettings } from '../../src/adapters/proxy.js'
import type { Env } from '../../src/adapters/secrets.js'
import { startProxy } from '../support/proxy.js'

let connections = 0
const site = createServer((request, response) => {
  if (request.url === '/home') response.writeHead(302, { location: `http://127.0.0.1:${port}/` }).end()
  else void text(request).then((body) => response.end(`${request.method} ${request.headers.host} ${body}`))
}).on('connection', () => connections++)
let port: number
let proxy: Awaited<ReturnType<typeof startProxy>> | undefined

beforeAll(async () => {
  await once(site.listen(0, '127.0.0.1'), 'listening')
  port = (site.address() as AddressInfo).port
})
afterEach(async () => {
  await proxy?.close()
  proxy = undefined
})
afterAll(() => site.close().closeAllConnections())

const get = async (env: Env, url: string) => (await (await fetchFor(env))(url)).text()

describe('fetchFor', () => {
  test('sends a request through the proxy, with its login, though the scheme is left out', async () => {
    proxy = await startProxy({ login: 'ann:p@ss/word' })
    const env = { http_proxy: `ann:p%40ss%2Fword@${proxy.host}` }
    expect(await get(env, `http://site.test:${port}/`)).toBe(`GET site.test:${port} `)
    expect(proxy.seen).toEqual([`GET http://site.test:${port}/`])
  })

  test('reaches loopback directly, also after a redirect', async () => {
    proxy = await startProxy()
    expect(await get({ HTTP_PROXY: proxy.url }, `http://site.test:${port}/home`)).toContain('127.0.0.1')
    expect(proxy.seen).toEqual([`GET http://site.test:${port}/home`])
  })

  test('takes a Request', async () => {
    const request = new Request(`http://127.0.0.1:${port}/`, { method: 'PUT', body: 'hello' })
    expect(await (await (await fetchFor({}))(request)).text()).toBe(`PUT 127.0.0.1:${port} hello`)
  })

  test('reuses connections between calls', async () => {
    const before = connections
    for (let call = 0; call < 6; call++) await get({}, `http://127.0.0.1:${port}/`)
    expect(connections - before).toBeLessThanOrEqual(2)
  })

  test.each(['http', 'https'])('says that the proxy wants a login, for %s', async (scheme) => {
    proxy = await startProxy({ login: 'ann:right' })
    const env = { HTTP_PROXY: `http://ann:wrong-password@${proxy.host}` }
    for (let call = 0; call < 3; call++)
      await expect(get(env, `${scheme}://site.test:${port}/`)).rejects.toThrow(
        `The proxy at ${proxy.url} asks for a login (HTTP 407). Check the user and password in HTTP_PROXY.`,
      )
  })

  test('says that the proxy refused the host', async () => {
    proxy = await startProxy({ refuse: /site/ })
    await expect(get({ HTTPS_PROXY: proxy.url }, `https://site.test:${port}/`)).rejects.toThrow(
      'refused the connection (HTTP 403)',
    )
    expect(proxy.seen).toEqual([`CONNECT site.test:${port}`])
  })

  test.each(['http', 'https'])('says that the proxy is down, for %s', async (scheme) => {
    const gone = await startProxy()
    await gone.close()
    await expect(get({ HTTP_PROXY: gone.url }, `${scheme}://site.test:${port}/`)).rejects.toMatchObject({
      message: expect.stringMatching(/^The proxy at .*ECONNREFUSED.*Check HTTP_PROXY/),
      cause: { code: 'ECONNREFUSED' },
    })
  })

  test.each([
    'http://ann:hunter2@',
    'http://ann:12#hunter2@proxy.test',
    'ftp://ann:hunter2@proxy.test',
    'a b',
  ])('refuses %s as a proxy, without quoting it', async (HTTPS_PROXY) => {
    await expect(fetchFor({ HTTPS_PROXY })).rejects.toMatchObject({
      code: 'setup',
      message: expect.stringMatching(/^HTTPS_PROXY is not(?!.*hunter2)/),
    })
  })
})

describe('the choice of proxy', () => {
  const chosen = (url: string, env: Env) => proxyFor(new URL(url), proxySettings(env))?.variable

  test('goes by scheme, and prefers lower case', () => {
    expect(chosen('https://a.test', { HTTPS_PROXY: 'p:1', HTTP_PROXY: 'q:1' })).toBe('HTTPS_PROXY')
    expect(chosen('https://a.test', { HTTPS_PROXY: 'p:1', https_proxy: 'q:1' })).toBe('https_proxy')
    expect(chosen('https://a.test', { HTTPS_PROXY: 'p:1', https_proxy: '' })).toBe('HTTPS_PROXY')
    expect(chosen('https://a.test', { HTTP_PROXY: 'q:1' })).toBe('HTTP_PROXY')
    expect(chosen('http://a.test', { HTTPS_PROXY: 'p:1' })).toBeUndefined()
  })

  test.each([
    ['', 'localhost:11434', true],
    ['', 'app.localhost', true],
    ['', '127.8.0.1', true],
    ['', '[::1]:80', true],
    ['', '[::ffff:127.0.0.1]', true],
    ['', '0.0.0.0:11434', true],
    ['', 'localhost.a.test', false],
    ['b.test, *', 'a.test', true],
    ['A.test', 'www.a.test.', true],
    ['.a.test', 'a.test', true],
    ['*.a.test', 'www.a.test', true],
    ['a.test', 'nota.test', false],
    ['a.test:443', 'a.test', true],
    ['a.test:8443', 'a.test', false],
    ['10.0.0.0/8', '10.1.2.3', true],
    ['10.0.0.0/8', '11.1.2.3', false],
    ['10.0.0.0/99', '10.0.0.0', false],
    ['fd00::/8', '[fd00::1]', true],
    ['[fd00::1]:443', '[fd00::1]', true],
  ])('with NO_PROXY=%s, %s is direct: %s', (NO_PROXY, host, isDirect) => {
    expect(chosen(`https://${host}`, { HTTPS_PROXY: 'p:1', NO_PROXY }) === undefined).toBe(isDirect)
  })
})

describe('headersIn', () => {
  test('reads lines, with CRLF, blank lines and colons in values', () => {
    const H = 'X-Team: red\r\n\r\n Referer:https://a.test:1/ \r\n'
    expect(headersIn({ H }, 'H')).toEqual({ 'x-team': 'red', referer: 'https://a.test:1/' })
    expect(headersIn({}, 'H')).toEqual({})
  })

  test.each(['hunter2', 'My Key: hunter2', ': hunter2', 'Key: hunter2\u2026', 'Key: hunter2\rB: c'])(
    'refuses %j without quoting it',
    (line) => {
      expect(() => headersIn({ H: `A: b\n${line}` }, 'H')).toThrow(/^Line 2 of H is not(?!.*hunter2)/)
    },
  )
})
