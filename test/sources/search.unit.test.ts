import { config, json, newRun, site, status, webSteps } from './support.js'

const { searchWeb, fetchPage } = webSteps

/** Stand-ins for the three services, with the paths and replies that each documents. */
const ENGINES = {
  searxng: { path: '/search', reply: (results) => ({ results, unresponsive_engines: [] }) },
  brave: {
    path: '/res/v1/web/search',
    reply: (results) => ({ type: 'search', web: results[0] && { results } }),
  },
  tavily: { path: '/search', reply: (results) => ({ query: 'bees', results }) },
}

async function engine(search, route, filters = {}) {
  const server = await site({ [ENGINES[search].path]: route })
  const { origin } = server
  const bases = { SEARXNG_URL: `${origin}/`, BRAVE_BASE_URL: origin, TAVILY_BASE_URL: origin }
  const { step } = newRun({ ...bases, BRAVE_API_KEY: 'brave-key', TAVILY_API_KEY: 'tavily-key' })
  const sources = config({ search, ...filters })
  return { ...server, step, sources, ask: () => searchWeb({ query: 'bees & 蜂', sources }, step) }
}

const OPERATORS = 'bees & 蜂 site:example.org -site:ads.example.org'

describe.each([
  ['searxng', { parameters: { q: OPERATORS, format: 'json' } }],
  ['brave', { parameters: { q: OPERATORS }, headers: { 'x-subscription-token': 'brave-key' } }],
  [
    'tavily',
    {
      headers: { authorization: 'Bearer tavily-key' },
      body: { query: 'bees & 蜂', include_domains: ['example.org'], exclude_domains: ['ads.example.org'] },
    },
  ],
])('%s', (name, expected) => {
  const replyWith = (urls) => json(ENGINES[name].reply(urls.map((url) => ({ url, title: 'A hit' }))))

  test('is asked once, and its hits are filtered, made canonical and capped', async () => {
    const wanted = [1, 2, 3, 4, 5, 6].map((n) => `https://www.example.org/${n}`)
    const unwanted = [
      'https://badexample.org/',
      'https://x.ads.example.org/',
      'ftp://example.org/',
      'nonsense',
    ]
    const { ask, requests, origin } = await engine(
      name,
      replyWith([...unwanted, `${wanted[0]}?utm_id=1#a`, ...wanted]),
      {
        includeDomains: ['https://Example.org/'],
        excludeDomains: ['*.ads.example.org'],
      },
    )
    expect([await ask(), await ask()]).toEqual(Array(2).fill({ urls: wanted.slice(0, 5) }))
    const sent = requests.map(({ url, headers, body }) => ({
      parameters: Object.fromEntries(new URL(url, origin).searchParams),
      headers,
      body: body && JSON.parse(body),
    }))
    expect(sent).toMatchObject([expected])
  })

  test('tells empty from failed', async () => {
    const outcome = async (route) => (await engine(name, route)).ask()
    expect(await outcome(replyWith([]))).toEqual({ urls: [] })
    await expect(outcome(status(500))).rejects.toMatchObject({ reason: 'search', retry: {} })
    await expect(outcome(status(403))).rejects.toMatchObject({
      retry: false,
      message: expect.stringMatching(/_API_KEY|settings.yml/),
    })
    await expect(outcome('<p>Sign in')).rejects.toThrow('other than search results')
  })
})

test('SearXNG with no hits and broken engines has failed', async () => {
  const { ask } = await engine('searxng', json({ results: [], unresponsive_engines: [['bing', 'timeout']] }))
  await expect(ask()).rejects.toThrow('bing: timeout')
})

test("a hit opens no private address, not even the engine's own", async () => {
  const { ask, step, sources, requests } = await engine('searxng', (response, { headers }) =>
    json({ results: [{ url: `http://${headers.host}/admin` }] })(response),
  )
  const [url] = (await ask()).urls
  expect((await fetchPage({ url, sources }, step)).gap.reason).toMatch(/private address/)
  expect(requests).toHaveLength(1)
})
