// Whole research runs on a real server, with a scripted model and a loopback web.
import { once } from 'node:events'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import sqlite from 'node-sqlite3-wasm'
import { estimateTokens } from '../../src/domain/agent/request.js'
import type { Finding } from '../../src/domain/research/findings.js'
import { harness } from '../support/harness.js'
import {
  faultsIn,
  findingsFor,
  json,
  kindOf,
  passagesIn,
  record,
  scriptedResearcher,
  sentencesFor,
  tasksFor,
  use,
  type Kind,
  type Overrides,
} from '../support/research-model.js'

const FACTS = {
  bridge: ['When did the bridge open?', 'The bridge opened in 1932 after long delays.'],
  tunnel: ['How deep is the tunnel?', 'The tunnel lies 48 metres deep under the strait.'],
  ferry: ['Who runs the ferry?', 'The ferry is run by a cooperative of islanders.'],
  tram: ['What powers the tram?', 'The tram is powered by a tidal turbine.'],
  canal: ['Why was the canal closed?', 'The canal was closed because its locks silted up.'],
} as const
type Topic = keyof typeof FACTS
const CUES: Record<string, string> = Object.fromEntries(Object.values(FACTS))
const item = (topic: Topic) => ({ topic, priority: 'high', type: 'research', questions: [FACTS[topic][0]] })

const filler = (page: number) =>
  Array.from(
    { length: 40 },
    (_, line) =>
      `<p>Entry ${page}-${line} of the lighthouse log says that the keeper ${'trimmed the lamp and watched the grey weather, '.repeat(8)}then slept.</p>`,
  ).join('')
const beacon = (page: number) => `The lighthouse on cape ${page} shines ${page + 100} kilometres out to sea.`

/** A SearXNG, the pages that it finds, and a JSON API. */
const web = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', origin)
  const [, folder, name = ''] = pathname.split('/')
  const send = (type: string, body: string) => response.writeHead(200, { 'content-type': type }).end(body)
  const page = (body: string) =>
    send('text/html', `<!doctype html><title>${name}</title><main>${body}</main>`)
  const query = searchParams.get('q') ?? ''
  if (folder === 'search' && !query.includes('airship')) {
    const found = Object.keys(FACTS).filter((topic) => query.includes(topic))
    send('application/json', json({ results: found.map((topic) => ({ url: `${origin}/facts/${topic}` })) }))
  } else if (folder === 'facts') page(`<p>${FACTS[name as Topic][1]}</p>`)
  else if (folder === 'logs') page(`${filler(Number(name))}<p>${beacon(Number(name))}</p>`)
  else if (folder === 'api') send('application/json', json([{ station: 'Westpier', millimetres: 812 }]))
  else if (folder === '') page('<p>Welcome to our pages.</p>')
  else response.writeHead(403).end()
}).listen(0, '127.0.0.1')
await once(web, 'listening')
const origin = `http://127.0.0.1:${(web.address() as AddressInfo).port}`
afterAll(() => void web.close().closeAllConnections())

const { newHive, scenario, env } = await harness()
const hive = newHive({ env: { ...env, SEARXNG_URL: origin } })

// Search results on loopback are fetched only from a site that the user has named.
const SEARCH = { search: 'searxng' as const, sources: [`${origin}/`] }

function study(overrides: Overrides = {}, cues = CUES) {
  const { id, workspace, requests } = scenario((request) =>
    kindOf(request) ? scriptedResearcher(cues, overrides)(request) : 'A summary.',
  )
  const out = join(workspace.root, 'out')
  const read = (path: string) => readFileSync(join(out, path), 'utf8')
  const options = { id, out, depth: 'executive', onPlan: () => ({ decision: 'approve' as const }) }
  return {
    id,
    root: workspace.root,
    options,
    research: (scope_items: object[], more: object = SEARCH, language = 'en') =>
      hive.research({ brief: { goal: id, language, scope_items } }, { ...options, ...more }),
    asked: (kind: Kind) => requests.filter((request) => kindOf(request) === kind),
    requests,
    state: (name: string) => JSON.parse(read(`state/${name}.json`)),
    findings: (): Finding[] => JSON.parse(read('output/findings.json')),
    report: () => read('output/report.md').replaceAll('\\', ''),
  }
}

describe('research with a scripted model', () => {
  test.concurrent('fails, with the cause, when no search works', async () => {
    const run = study()
    const result = await run.research([{ topic: 'airship', questions: ['Where is the airship?'] }], {
      search: 'searxng',
    })

    expect(result).toMatchObject({ status: 'failed', research: { coverage: 0 } })
    expect(result.error).toContain('HTTP 403')
    expect(run.requests.map(kindOf)).toEqual(['plan'])
  })

  test.concurrent(
    'invents nothing when every search is empty or fails, and tells the two apart',
    async () => {
      const run = study()
      const questions = ['Where is the monorail?', 'Where is the airship?']
      const result = await run.research([{ topic: 'Transport', questions }])

      expect(result).toMatchObject({ status: 'complete', research: { coverage: 0 } })
      expect(run.findings()).toEqual([])
      expect(run.requests.map(kindOf)).toEqual(['plan', 'task', 'task'])
      const [, failed, empty] = run.report().split(/Failed: these|Empty: these/)
      expect(failed).toMatch(/airship.*HTTP 403/)
      expect(failed).not.toContain('monorail')
      expect(empty).toContain('monorail')
    },
  )

  test.concurrent(
    'sends straight back an absent quote or an invented number, and counts neither',
    async () => {
      const run = study({
        task: (request) => {
          const [bridge, tunnel] = findingsFor(request, CUES)
          const moles = { ...tunnel, quote: 'The tunnel was dug by trained moles.', claim: 'Moles dug it.' }
          const wrong = [{ ...tunnel, question: 9 }, moles, { ...tunnel, claim: 'It is 480 metres deep.' }]
          return request.turn === 0 ? record({ ...bridge, passage: 99 }, ...wrong) : undefined
        },
      })
      const result = await run.research([
        { topic: 'Crossings', questions: [FACTS.bridge[0], FACTS.tunnel[0]] },
      ])

      expect(result).toMatchObject({ status: 'complete', research: { coverage: 50 } })
      expect(run.findings()).toMatchObject([
        { quote: FACTS.bridge[1], location: `${origin}/facts/bridge`, verdict: 'supported' },
      ])
      expect(run.report()).not.toMatch(/moles|480 metres/i)
      expect(run.report()).toContain('Proposed findings that were refused: 3.')
      expect(run.asked('task')[1].last).toMatch(
        /Recorded 1 of 4[^]*no question 9[^]*No passage has its quote[^]*gives 480[^]*unanswered: question 2/,
      )
    },
  )

  test.concurrent(
    'keeps four results when the model refuses one task of five, and names the gap',
    async () => {
      const run = study({
        task: ({ last }) =>
          last.includes(FACTS.ferry[0]) ? { status: 400, errorMessage: 'Scripted refusal' } : undefined,
      })
      const result = await run.research((Object.keys(FACTS) as Topic[]).map(item))

      expect(result).toMatchObject({ status: 'complete', research: { coverage: 80 } })
      expect(
        run
          .findings()
          .map(({ scope_item_id }) => scope_item_id)
          .sort(),
      ).toEqual(['s1', 's2', 's4', 's5'])
      expect(run.report()).toMatch(/Task: r3.*Scripted refusal/)
    },
  )

  test.concurrent('keeps what a task had verified before it was refused', async () => {
    const run = study({
      task: ({ turn }) => (turn > 0 ? { status: 400, errorMessage: 'Scripted refusal' } : undefined),
    })
    await run.research([item('tram')])

    expect(run.findings()).toMatchObject([{ id: 'r1.1', quote: FACTS.tram[1] }])
    expect(run.report()).toMatch(/Task: r1.*Scripted refusal/)
  })

  test.concurrent("caps a plan of 100 tasks, and does not run last round's again", async () => {
    const tasks = Array.from({ length: 100 }, (_, index) => ({
      scope_item_id: 's1',
      kind: 'research',
      description: `Angle ${index}`,
      search_queries: [`canal angle${index}`],
    }))
    const run = study({
      plan: () => json({ tasks: run.asked('plan').length > 1 ? tasks.slice(0, 2) : tasks }),
    })
    const questions = [FACTS.canal[0], 'Who painted the canal barges?']
    const result = await run.research([{ topic: 'canal', type: 'research', questions }], {
      ...SEARCH,
      depth: 'standard',
    })

    expect(result).toMatchObject({ status: 'complete', research: { round: 2, coverage: 50 } })
    expect(run.state('plan').total_tasks).toBeGreaterThan(0)
    expect(run.state('session').execution.tasks_completed.length).toBeLessThanOrEqual(4)
    expect(faultsIn(run.asked('plan')[2]!)).toContain('repeats another task')
    const readings = run
      .asked('task')
      .filter(({ turn }) => turn === 0)
      .map(({ last }) => /^Task: (.+)$/m.exec(last)?.[1])
    expect(readings.filter((task) => task?.startsWith('Angle')).sort()).toEqual(['Angle 0', 'Angle 1'])
  })

  test.concurrent(
    'reminds a task that answers in prose to record, and publishes none of that prose',
    async () => {
      const run = study({ task: () => 'I believe that it opened long ago.' })
      expect(await run.research([item('bridge')])).toMatchObject({
        status: 'complete',
        research: { coverage: 0 },
      })
      expect(run.asked('task').map(({ last }) => last.startsWith('Nothing is recorded'))).toEqual([
        false,
        true,
      ])
      expect(run.report()).not.toContain('long ago')
    },
  )

  test.concurrent(
    'stops after three plans in prose, and on resume reads JSON through reasoning tags',
    async () => {
      let mended = false
      const run = study({
        plan: (request) =>
          mended
            ? `<think>Perhaps {"tasks": []}?</think>\n\`\`\`json\n${json({ tasks: tasksFor(request) })}\n\`\`\``
            : 'I would look it up.',
      })
      const stopped = await run.research([item('bridge')])
      expect(stopped).toMatchObject({ status: 'interrupted', interrupted: { reason: 'bad_output' } })

      mended = true
      expect(await hive.resume(run.id)).toMatchObject({ status: 'complete', research: { coverage: 100 } })
      expect(run.requests.map(kindOf)).toEqual([
        ...Array(4).fill('plan'),
        'task',
        'task',
        'section',
        'summary',
      ])
    },
  )

  test.concurrent('parks on a wrong key, which is no fault of one task', async () => {
    const run = study({ task: () => ({ status: 401 }) })
    const result = await run.research([item('tunnel')])
    expect(result).toMatchObject({ status: 'interrupted', interrupted: { reason: 'auth' } })
    await hive.cancel(run.id)
  })

  const LIGHT = 'How many kilometres out to sea does each lighthouse shine?'
  const lighthouses = [{ topic: 'lighthouse log', type: 'overview', questions: [LIGHT] }]
  const logs = (pages: number) => Array.from({ length: pages }, (_, page) => `${origin}/logs/${page}`)

  test.concurrent('fits 40 long pages to an 8k window, and each citation resolves', async () => {
    const run = study({}, { [LIGHT]: 'shines' })
    const result = await run.research(lighthouses, { sources: logs(40), maxContextTokens: 8000 })

    expect(result).toMatchObject({ status: 'complete', research: { coverage: 100 } })
    expect(Math.max(...run.requests.map(({ body }) => estimateTokens(body)))).toBeLessThan(6500)
    expect(new Set(run.findings().map(({ location }) => location)).size).toBeGreaterThan(2)
    for (const { location, quote, source } of run.findings()) {
      expect(quote).toBe(beacon(Number(location.split('/').at(-1))))
      expect(source).toBe(`${location}, paragraph 41`)
    }
  })

  test.concurrent(
    'drops its first passages for a model whose window is smaller than it seemed, and goes on',
    async () => {
      const tooLong = { status: 400, errorMessage: 'context_length_exceeded' }
      const run = study(
        {
          task(request) {
            if (request.last.length > 5000) return tooLong
            const found = findingsFor(request, { [LIGHT]: 'shines' })
            return [use('find', { source: logs(1)[0], text: 'shines' }), record(...found), 'Done.'][
              request.turn
            ]
          },
        },
        {},
      )
      expect(await run.research(lighthouses, { sources: logs(3) })).toMatchObject({
        status: 'complete',
        research: { coverage: 100 },
      })
      expect(
        run
          .asked('task')
          .slice(0, 2)
          .map((request) => passagesIn(request).length > 0),
      ).toEqual([true, false])
    },
  )

  test.concurrent('researches and reports in Japanese', async () => {
    const [question, quote] = ['灯台はいつ建てられましたか？', '岬の灯台は１８７４年に建てられた。']
    const claim = '灯台の完成は1874年である。'
    const run = study({
      task: (request) =>
        request.turn === 0
          ? record({ ...findingsFor(request, { [question]: '建てられた' })[0], claim })
          : undefined,
    })
    const notes = join(run.root, '資料')
    mkdirSync(notes)
    writeFileSync(
      join(notes, '岬.md'),
      `港の朝市は毎週日曜日に開かれる。\n\n${quote}今も毎晩点灯している。\n`,
    )
    await run.research([{ topic: '灯台の歴史', questions: [question] }], { sources: [notes] }, 'ja')

    expect(run.findings()).toMatchObject([
      { question, claim, quote, source: expect.stringContaining('岬.md') },
    ])
    expect(run.asked('task')[0]?.system).toContain('Japanese')
    const prose = run
      .report()
      .replaceAll(run.id, '')
      .replace('openai-compatible:scripted', '')
      .replace(/\S*岬\.md|<[^>]+>|\]\(\S+\)/g, '')
    expect(prose).toContain(quote)
    expect(prose.match(/[a-z]{4,}/gi)).toBeNull()
  })

  test.concurrent(
    'asks what an ambiguous question means, and drops a figure that stays unquoted',
    async () => {
      const run = study({
        brief: ({ last }) =>
          json(
            last.includes('The one for cars')
              ? { goal: run.id, scope_items: [item('bridge')] }
              : { goal: run.id, scope_items: [], ambiguous: true, ask_user: 'Which crossing?' },
          ),
        section: (request) => {
          const sentences = sentencesFor(request)
          return json({ sentences: [...sentences, { ...sentences[0], text: 'It cost 77 million crowns.' }] })
        },
      })
      const waiting = await hive.research(`How old is the crossing? ${run.id}`, { ...run.options, ...SEARCH })
      expect(waiting.status).toBe('needs_input')
      expect(json(waiting.questions)).toContain('Which crossing?')

      await hive.answer(run.id, 'The one for cars')
      expect(await hive.resume(run.id, { onPlan: run.options.onPlan })).toMatchObject({ status: 'complete' })
      const sentBack = expect.stringContaining('gives 77')
      expect(run.asked('section').map(faultsIn)).toEqual(['', sentBack, sentBack])
      expect(run.report()).toContain(FACTS.bridge[1])
      expect(run.report()).not.toContain('77 million')
    },
  )

  test.concurrent('takes figures from SQLite, by a repaired query, and from an API', async () => {
    const [catchSize, rain] = ['How large was the catch?', 'How wet is it?']
    const sql = 'SELECT year, sum(tonnes) AS tonnes FROM landings GROUP BY year'
    const run = study({
      task(request) {
        const [fish, water] = ['tonnes: ', 'millimetres'].map(
          (cue) => findingsFor(request, { [cue === 'millimetres' ? rain : catchSize]: cue })[0],
        )
        const figures = (value) => [
          { ...fish, figure: { label: 'Catch', value: 350, unit: 't', date: '2021' } },
          { ...water, figure: { label: 'Rain', value, unit: 'mm' } },
        ]
        return [
          use('query', { sql: 'SELECT weight FROM landings' }),
          use('query', { sql }),
          record(...figures(81.2)),
          record(...figures(812)),
        ][request.turn]
      },
    })
    const path = join(run.root, 'harbour.db')
    const database = new sqlite.Database(path)
    database.exec(
      'CREATE TABLE landings (year, tonnes); INSERT INTO landings VALUES (2021, 200), (2021, 150)',
    )
    database.close()
    const result = await run.research([{ topic: 'Harbour', type: 'data', questions: [catchSize, rain] }], {
      sources: [path, `api:${origin}/api?q={query}`],
    })

    expect(result).toMatchObject({ status: 'complete', research: { coverage: 100 } })
    const [first, second] = run.asked('task')
    expect([first.last, second.last]).toEqual([
      expect.stringContaining('"landings"("year", "tonnes")'),
      expect.stringContaining('no such column: weight'),
    ])
    expect(run.findings()).toMatchObject([
      { source: `${path}, row 1 of: ${sql}`, figure: { value: 350, unit: 't', date: '2021' } },
      { location: expect.stringContaining('/api?q=How'), figure: { label: 'Rain', value: 812 } },
    ])
    expect(run.report()).not.toContain('weight')
  })

  test.concurrent('gives a task the findings of the task that it depends on', async () => {
    const run = study({
      plan: (request) => {
        const [first, second] = tasksFor(request)
        return json({ tasks: [first, { ...second, depends_on: [1] }] })
      },
    })
    await run.research([item('ferry'), item('canal')])

    const known = run
      .asked('task')
      .filter(({ turn }) => turn === 0)
      .map(({ last }) => /<known>\n- (.*)\n<\/known>/.exec(last)?.[1])
    expect(known).toEqual([undefined, FACTS.ferry[1]])
  })
})
