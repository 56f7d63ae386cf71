import dns from 'node:dns'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { jest } from '@jest/globals'
import { isPublic } from '../../src/adapters/addresses.js'
import { send } from '../../src/adapters/research/sources/web/http.js'
import { config, json, newRun, pdf, positionOf, redirect, site, status, webSteps } from './support.js'

const { fetchPage, fetchApi } = webSteps
const gap = (kind, reason) => ({
  gap: expect.objectContaining({ kind, reason: expect.stringMatching(reason) }),
})

/** A site that the user has named, and a run that fetches from it. */
async function named(routes, { env = {}, ...filters } = {}) {
  const server = await site(routes)
  const run = newRun(env)
  const sources = config({ urls: [server.origin], ...filters })
  const get = (path) => fetchPage({ url: new URL(path, server.origin).href, sources }, run.step)
  return { ...server, ...run, get }
}

afterEach(() => jest.restoreAllMocks())

test('a site allows two fetches at once and twenty are wanted: all arrive', async () => {
  let open = 0
  const { get, requests } = await named({
    '*': (response, { url }) => {
      if (open === 2) return status(403)(response)
      open++
      setTimeout(() => response.end(`Page ${url}`, () => open--), 15)
    },
  })
  const results = await Promise.all(Array.from({ length: 20 }, (_, n) => get(`/${n}`)))
  expect(results.filter((result) => 'gap' in result)).toEqual([])
  expect(new Set(results.map(({ sourceId }) => sourceId)).size).toBe(20)
  expect(requests).toHaveLength(21)
})

test('one page reached by several URLs is one fetch and one source', async () => {
  let views = 0
  const { get, paths, read, origin } = await named({
    '/bees': (response) => response.end(`Bees dance. View ${++views}`),
    '/old': redirect('/bees?fbclid=1'),
    '/print': '<link rel="canonical" href="/bees"><p>Bees dance, in print.',
  })
  const results = await Promise.all(['/bees#top', '/bees?utm_source=x', '/old'].map(get))
  results.push(await get('/print'), await get('/bees'))
  expect(new Set(results.map(({ sourceId }) => sourceId)).size).toBe(1)
  expect(paths().sort()).toEqual(['/bees', '/old', '/print', '/robots.txt'])
  expect((await read(results[0])).location).toBe(`${origin}/bees`)
})

test.each(['https://other.invalid/a', '/', '/list'])('a page cannot pass itself off as %s', async (href) => {
  const { get, read, origin } = await named({ '/list': `<link rel=canonical href="${href}">More bees` })
  expect((await read(await get('/list?page=2'))).location).toBe(`${origin}/list?page=2`)
})

test('a reply is read by its type and charset, and loses secrets', async () => {
  const { get, read } = await named(
    {
      '/paper': status(200, { 'content-type': 'application/pdf' }, pdf([['One'], ['Two']])),
      '/old': status(200, { 'content-type': 'text/html; charset=koi8-r' }, Buffer.from('edc5c4', 'hex')),
      '/bare': status(200, { 'content-type': 'text/plain' }, Buffer.from('Le café est fermé.', 'latin1')),
      '/leak': '<p>It is correct-horse.<p>Next',
      '/logo': status(200, { 'content-type': 'image/png' }, 'x'),
    },
    { env: { MY_TOKEN: 'correct-horse' } },
  )
  expect(positionOf(await read(await get('/paper')), 'Two')).toBe(2)
  expect((await read(await get('/old'))).text).toBe('Мед')
  expect(await get('/old')).not.toHaveProperty('guessed')
  expect(await get('/bare')).toMatchObject({ guessed: { encoding: 'windows-1252' } })
  expect(await read(await get('/leak'))).toMatchObject({
    text: 'It is [MY_TOKEN hidden].\n\nNext',
    marks: [
      [0, 1],
      [26, 2],
    ],
  })
  expect(await get('/logo')).toEqual(gap('skipped', /image\/png/))
  expect(await get('/gone')).toEqual(gap('failed', /404/))
})

describe('robots.txt', () => {
  test('holds after a redirect too', async () => {
    const { get, paths } = await named({
      '/robots.txt': 'User-agent: waggle\nDisallow: /private',
      '/door': redirect('/private'),
      '*': 'Text',
    })
    expect(await get('/door')).toEqual(gap('skipped', /robots.txt/))
    expect(await get('/open')).toHaveProperty('sourceId')
    expect(paths()).toEqual(['/robots.txt', '/door', '/open'])
  })

  test.each([
    [403, ['/robots.txt', '/a']],
    [500, ['/robots.txt']],
  ])('with status %d', async (code, asked) => {
    const { get, paths } = await named({ '/robots.txt': status(code), '/a': 'Text' })
    await get('/a')
    expect(paths()).toEqual(asked)
  })
})

describe('limits', () => {
  test.each([429, 503])('a %d is tried again once Retry-After has passed', async (code) => {
    let opensAt
    const { get, paths } = await named({
      '/a': (response) => {
        opensAt ??= Date.now() + 150
        if (Date.now() >= opensAt) response.end('Text')
        else status(code, { 'retry-after': '0.2' })(response)
      },
    })
    expect(await get('/a')).toHaveProperty('sourceId')
    expect(paths()).toEqual(['/robots.txt', '/a', '/a'])
  })

  test('a long Retry-After is a failure, which is not remembered', async () => {
    const routes = { '/a': status(429, { 'retry-after': '3600' }) }
    const { get } = await named(routes)
    expect(await get('/a')).toEqual(gap('failed', /429/))
    Object.assign(routes, { '/a': 'Text' })
    expect(await get('/a')).toHaveProperty('sourceId')
  })

  test('size counts after decompression, and redirects end', async () => {
    const { get } = await named({
      '/big': status(200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(21 * 2 ** 20, 'a'))),
      '/ping': redirect('/pong'),
      '/pong': redirect('/ping'),
    })
    expect(await get('/big')).toEqual(gap('skipped', /20 MB/))
    expect(await Promise.all([get('/ping'), get('/pong')])).toEqual(Array(2).fill(gap('failed', /redirects/)))
  })

  test('a body that never ends times out', async () => {
    const { origin } = await site({ '/': (response) => response.write('a') })
    const request = { named: [origin], env: {}, signal: new AbortController().signal, timeoutMs: 100 }
    await expect(send(new URL(origin), request)).rejects.toThrow('within 0.1 s')
  })

  test('a stopped step is no gap', async () => {
    const stop = new AbortController()
    const { origin } = await site({ '/': () => stop.abort() })
    const fetching = fetchPage(
      { url: origin, sources: config({ urls: [origin] }) },
      newRun({}, stop.signal).step,
    )
    await expect(fetching).rejects.toMatchObject({ name: 'AbortError' })
  })

  test('domain filters spare only the URLs that the user named', async () => {
    const { get } = await named({ '*': 'Text' }, { includeDomains: ['example.org'] })
    expect(await get('/')).toHaveProperty('sourceId')
    expect(await get('/found')).toEqual(gap('skipped', /domain filters/))
  })
})

describe('a private address that the user did not name', () => {
  test('is refused before any connection: as a number, by name and after a redirect', async () => {
    const inner = await site({ '*': 'Internal' })
    const { get } = await named({ '/out': redirect(`${inner.origin}/a`) })
    jest
      .spyOn(dns, 'lookup')
      .mockImplementation((_host, _options, done) => done(null, [{ address: '127.0.0.1', family: 4 }]))
    const hosts = ['127.0.0.1', '2130706433', '[::ffff:127.0.0.1]', 'intranet.test']
    for (const url of [...hosts.map((host) => `http://${host}:${inner.port}/`), '/out']) {
      expect(await get(url)).toEqual(gap('skipped', /private address/))
    }
    expect(inner.seen.connections).toBe(0)
  })

  test('is told from a public one', () => {
    const reserved = [
      '10.0.0.1',
      '172.16.0.1',
      '169.254.0.1',
      '100.64.0.1',
      '0.0.0.0',
      '::1',
      'fd00::1',
      '64:ff9b::a00:1',
    ]
    const open = ['93.184.216.34', '2606:2800::1', '64:ff9b::5db8:d822']
    expect([...reserved, ...open].filter(isPublic)).toEqual(open)
  })
})

describe('an API', () => {
  test('gets its variables and search words, and the store gets no key', async () => {
    const { origin, paths } = await site({
      '/v1': json({ echo: 'open/sesame', rows: [{ site: 'North', kilos: 31 }] }),
    })
    const { step, read, home } = newRun({ HIVE_ID: 'open/sesame' })
    const url = `${origin}/v1?q={query}&id=\${HIVE_ID}`
    const input = { url, query: 'a&b ${HIVE_ID}', sources: config({ apis: [url] }) }
    const document = await read(await fetchApi(input, step))
    await fetchApi(input, step)
    expect(paths()).toEqual(['/v1?q=a%26b%20%24%7BHIVE_ID%7D&id=open%2Fsesame'])
    expect(document.text).toBe('echo: ${HIVE_ID}\n\nsite: North; kilos: 31')
    const stored = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    )
    expect(stored.map(({ parentPath, name }) => readFileSync(join(parentPath, name))).join()).not.toContain(
      'sesame',
    )
  })

  test('must be named, and must answer with JSON', async () => {
    const { origin, paths } = await site({ '*': '<p>Sign in' })
    const ask = (url) => fetchApi({ url, sources: config({ apis: [`${origin}/v1`] }) }, newRun().step)
    expect(await ask(`${origin}/other`)).toEqual(gap('skipped', /not among/))
    expect(await ask(`${origin}/v1`)).toEqual(gap('failed', /not valid JSON/))
    expect(paths()).toEqual(['/v1'])
  })
})
