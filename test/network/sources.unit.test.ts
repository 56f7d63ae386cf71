// The proxy connects every host to loopback, and the resolver is a stub, so nothing leaves the machine.
import { jest } from '@jest/globals'
import { checkSources } from '../../src/adapters/research/sources/config.js'
import { openStore } from '../../src/adapters/store/store.js'
import { config, json, newRun, redirect, site, status, webSteps } from '../sources/support.js'
import { startProxy } from '../support/proxy.js'
import { PUBLIC, stubResolver } from '../support/resolver.js'

const { fetchPage, fetchApi, searchWeb } = webSteps
const KEY = 'made-up-header-value'

let proxy: Awaited<ReturnType<typeof startProxy>>
beforeEach(async () => {
  proxy = await startProxy({ refuse: /203\.0\.114\.99/ })
  stubResolver(() => [])
})
afterEach(async () => {
  jest.restoreAllMocks()
  await proxy.close()
})

const get = (url: string, env = {}, urls: string[] = []) =>
  fetchPage({ url, sources: config({ urls }) }, newRun({ HTTP_PROXY: proxy.url, ...env }).step)
const gap = (kind: string, reason: RegExp) => ({
  gap: expect.objectContaining({ kind, reason: expect.stringMatching(reason) }),
})
const TRUSTED = { WAGGLE_TRUST_PROXY: '1' }

describe('a page that the user did not name, through a proxy', () => {
  test('is asked for by the address that was checked, so the proxy cannot resolve it to another', async () => {
    const { port, requests } = await site({ '*': 'Bees dance.' })
    stubResolver(() => ['2606:2800::1', PUBLIC])
    expect(await get(`http://news.test:${port}/a`)).toHaveProperty('sourceId')
    expect(new Set(proxy.seen)).toEqual(new Set([`CONNECT ${PUBLIC}:${port}`]))
    expect(requests.at(-1)?.headers.host).toBe(`news.test:${port}`)
  })

  test('is checked again for each connection', async () => {
    const { port, paths } = await site({
      '/robots.txt': status(404, { connection: 'close' }),
      '*': 'Internal',
    })
    const answers = [PUBLIC]
    stubResolver(() => [answers.pop() ?? '127.0.0.1'])
    expect(await get(`http://news.test:${port}/a`)).toEqual(gap('skipped', /private address/))
    expect(paths()).toEqual(['/robots.txt'])
  })

  test.each([{}, TRUSTED])('is refused if private, with %j', async (env) => {
    const inner = await site({ '*': 'Internal' })
    const outer = await site({ '*': redirect(`http://wiki.test:${inner.port}/`) })
    stubResolver((host) => (host === 'news.test' ? [PUBLIC] : [PUBLIC, '127.0.0.1']))
    const hosts = ['wiki.test', '10.0.0.1', '[fd00::1]', '127.0.0.1', 'localhost']
    for (const host of [...hosts.map((name) => `${name}:${inner.port}`), `news.test:${outer.port}`])
      expect(await get(`http://${host}/`, env)).toEqual(gap('skipped', /^\S+ is a private address/))
    expect(inner.seen.connections).toBe(0)
  })

  test.each([{}, TRUSTED])('is guarded where NO_PROXY sends it directly, with %j', async (env) => {
    const inner = await site({ '*': 'Internal' })
    stubResolver(() => ['127.0.0.1'])
    const result = await get(`http://wiki.test:${inner.port}/`, { ...env, NO_PROXY: '.test' })
    expect(result).toEqual(gap('skipped', /private address/))
    expect(inner.seen.connections).toBe(0)
  })

  test('needs a trusted proxy if its name does not resolve here', async () => {
    const { port } = await site({ '*': 'Bees dance.' })
    const url = `http://news.test:${port}/a`
    expect(await get(url)).toEqual(gap('skipped', /^news.test does not resolve.*WAGGLE_TRUST_PROXY=1/))
    for (const host of ['wiki', 'db.internal'])
      expect(await get(`http://${host}:${port}/`, TRUSTED)).toEqual(gap('skipped', /private address/))
    expect(proxy.seen).toEqual([])
    expect(await get(url, TRUSTED)).toHaveProperty('sourceId')
    expect(proxy.seen.at(-1)).toBe(`GET ${url}`)
  })

  test('says what to do if the proxy takes no addresses, or is down', async () => {
    const { port } = await site({})
    stubResolver(() => ['203.0.114.99'])
    const url = `http://news.test:${port}/`
    expect(await get(url)).toEqual(gap('failed', /only names.*WAGGLE_TRUST_PROXY=1/))
    const gone = await startProxy()
    await gone.close()
    expect(await get(url, { HTTP_PROXY: gone.url })).toEqual(gap('failed', /^The proxy at.*ECONNREFUSED/))
  })
})

describe('extra headers', () => {
  test('go to their site alone, through the proxy, and not across a redirect', async () => {
    const other = await site({ '*': 'Elsewhere' })
    const wiki = await site({ '/away': redirect(`http://wiki.test:${other.port}/`), '*': `You sent ${KEY}.` })
    const [origin, otherOrigin] = [wiki, other].map(({ port }) => `http://wiki.test:${port}`)
    const { step, read } = newRun({
      HTTP_PROXY: proxy.url,
      WAGGLE_FETCH_HEADERS: `${origin} X-Key: ${KEY}\r\n${origin}/ User-Agent: Ours\nwiki.test:${other.port} X-Key: only-for-https`,
    })
    const sources = config({ urls: [origin, otherOrigin], apis: [`${origin}/away`] })
    const page = await read(await fetchPage({ url: `${origin}/a`, sources }, step))
    await fetchPage({ url: `${origin}/away`, sources }, step)
    stubResolver(() => [PUBLIC])
    await fetchApi({ url: `${origin}/away`, sources }, step)

    expect(page.text).toBe('You sent [WAGGLE_FETCH_HEADERS hidden].')
    expect(wiki.requests.map(({ headers }) => [headers['x-key'], headers['user-agent']])).toEqual(
      Array(4).fill([KEY, 'Ours']),
    )
    expect(other.requests.map(({ headers }) => headers['x-key'])).toEqual(Array(3).fill(undefined))
  })

  test('go to a search gateway, in place of ours, and not to where it redirects', async () => {
    const other = await site({ '*': json({ results: [{ url: 'https://news.test/a' }] }) })
    const gateway = await site({ '*': redirect(`http://other.test:${other.port}/`) })
    stubResolver(() => [PUBLIC])
    const { step } = newRun({
      HTTP_PROXY: proxy.url,
      TAVILY_API_KEY: 'unused',
      TAVILY_BASE_URL: `http://gateway.test:${gateway.port}/tavily`,
      WAGGLE_SEARCH_HEADERS: `Authorization: Bearer ${KEY}\nX-Team: red`,
    })
    const found = await searchWeb({ query: 'bees', sources: config({ search: 'tavily' }) }, step)
    expect(JSON.stringify(found)).toContain('https://news.test/a')
    expect(proxy.seen[0]).toBe(`POST http://gateway.test:${gateway.port}/tavily/search`)
    expect(gateway.requests[0]?.headers).toMatchObject({ authorization: `Bearer ${KEY}`, 'x-team': 'red' })
    expect(JSON.stringify(other.requests)).not.toMatch(/made-up|x-team/)
  })
})

test.each([
  ['WAGGLE_FETCH_HEADERS', `Authorization: Bearer ${KEY}`],
  ['WAGGLE_FETCH_HEADERS', `Authorization: Basic ann:${KEY}`],
  ['WAGGLE_FETCH_HEADERS', `*.wiki.test X-Key: ${KEY}`],
  ['WAGGLE_FETCH_HEADERS', `wiki.test/docs X-Key: ${KEY}`],
  ['WAGGLE_SEARCH_HEADERS', KEY],
  ['HTTPS_PROXY', `http://ann:${KEY}@`],
])('%s=%s is refused before the research starts', async (name, value) => {
  const env = { BRAVE_API_KEY: 'unused', [name]: value }
  await expect(checkSources(config({ search: 'brave' }), env)).rejects.toMatchObject({
    code: 'setup',
    message: expect.stringMatching(`${name} is not(?!.*${KEY})`),
  })
})

test('an S3 store is reached through the proxy', async () => {
  const { port, requests } = await site({ '*': status(403, {}, '<Error><Code>AccessDenied</Code></Error>') })
  const { step } = newRun()
  const store = openStore({
    WAGGLE_HOME: newRun().home,
    HTTP_PROXY: proxy.url,
    WAGGLE_STORE: 's3://runs',
    AWS_ENDPOINT_URL: `http://s3.test:${port}`,
    AWS_ACCESS_KEY_ID: 'id',
    AWS_SECRET_ACCESS_KEY: 'unused',
  })
  await expect(fetchPage({ url: '', sources: config() }, { ...step, store })).rejects.toThrow('AccessDenied')
  expect(proxy.seen[0]).toContain(`http://s3.test:${port}/runs/`)
  expect(requests[0]?.headers.authorization).toMatch(/^AWS4-HMAC-SHA256/)
})
