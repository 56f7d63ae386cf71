import { checkSources, classifySource, defaultSearch } from '../../src/adapters/research/sources/config.js'
import { config } from './support.js'

test.each([
  ['notes', { paths: ['/here/notes'] }],
  ['file:///my%20notes', { paths: ['/my notes'] }],
  ['HTTPS://example.org/a.db', { urls: ['HTTPS://example.org/a.db'] }],
  ['api:https://example.org/?q={query}', { apis: ['https://example.org/?q={query}'] }],
  ['shop.SQLite', { databases: ['/here/shop.SQLite'] }],
  ['sqlite:shop', { databases: ['/here/shop'] }],
  ['postgresql://me@db/shop', { databases: ['postgresql://me@db/shop'] }],
  ['env:SHOP', { databases: ['env:SHOP'] }],
])('--sources %s', (word, meaning) => {
  expect(classifySource(word, '/here')).toEqual(meaning)
})

test('an unknown scheme is refused', () => {
  expect(() => classifySource('mysql://me:hunter2@db', '/')).toThrow(/^A mysql:\/\/ source cannot be read/)
})

test('the environment chooses the search engine', () => {
  expect(defaultSearch({ SEARXNG_URL: '', TAVILY_API_KEY: 'a', BRAVE_API_KEY: 'b' })).toBe('brave')
  expect(defaultSearch({})).toBeUndefined()
})

test.each([
  [{ urls: Array(1001).fill('https://example.org') }, /1001 URLs are named, and research takes 1000/],
  [{ search: 'brave' }, /BRAVE_API_KEY/],
  [{ search: 'searxng' }, /Start it with http/],
  [{ databases: ['postgres://me:hunter2@db/shop'] }, /PGPASSWORD.*env:NAME/],
  [{ databases: ['postgres://db/shop?password=hunter2'] }, /PGPASSWORD/],
  [{ databases: ['env:SHOP'] }, /SHOP, which is not set/],
  [{ apis: ['https://example.org/?api_key=hunter2'] }, /\$\{NAME\}/],
  [{ apis: ['https://example.org/?api_key=${KEY}'] }, /KEY, which is not set/],
  [{ apis: ['example.org'] }, /not a valid URL/],
  [{ urls: ['https://me:hunter2@example.org'] }, /password/],
  [{ includeDomains: ['two words'] }, /not a domain/],
])('%j is refused with the fix, and no password', async (sources, fix) => {
  const error = await checkSources(config(sources), { SEARXNG_URL: 'localhost:8080' }).catch(
    (thrown) => thrown,
  )
  expect(error).toMatchObject({ name: 'WaggleError', message: expect.stringMatching(fix) })
  expect(error.message).not.toContain('hunter2')
})

test('secrets that stay in the environment pass', async () => {
  const sources = config({
    apis: ['https://me:${KEY}@example.org/'],
    databases: ['env:SHOP', 'postgres://me@db:5432/a'],
  })
  await expect(
    checkSources(sources, { KEY: 'k', SHOP: 'postgres://me:hunter2@db/a' }),
  ).resolves.toBeUndefined()
})
