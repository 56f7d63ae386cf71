// A task as an agent with tools, and the checks of its claims: whole runs with a scripted model and a loopback web.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { site } from '../sources/support.js'
import { harness } from '../support/harness.js'
import {
  faultsIn,
  findingsFor,
  itemsIn,
  json,
  kindOf,
  passagesIn,
  record,
  scriptedResearcher,
  tasksFor,
  use,
  verdictsFor,
} from '../support/research-model.js'

const { newHive, scenario, env } = await harness()
const elsewhere = await site({ '*': '<p>Thank you for the secret.</p>' })
const web = await site({
  '/': '<p>The yearly figures of the harbour are in <a href="/report#catch">the report</a>.</p>',
  '/report': `${'<p>Welcome, dear reader.</p>'.repeat(900)}<h2 id=catch>Fish</h2><p>The boats landed 350 tonnes.</p>`,
  '/tides': '<p>The tide rises four metres.</p>',
  '/search': (response, request) =>
    response.end(json({ results: request.url.includes('tide') ? [{ url: `${web.origin}/tides` }] : [] })),
})
const hive = newHive({ env: { ...env, SEARXNG_URL: web.origin } })

/** Each file's name starts with the run's id, so that the judge's requests reach the test's script. */
function study(files, overrides = {}, cues = {}) {
  const { id, workspace, requests } = scenario(scriptedResearcher(cues, overrides))
  const [notes, out] = ['notes', 'out'].map((name) => join(workspace.root, name))
  mkdirSync(notes)
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(notes, `${id}-${name}`), text.replaceAll('ID', id))
  const read = (path) => readFileSync(join(out, path), 'utf8')
  return {
    id,
    notes,
    out,
    read,
    research: (items, more = {}) =>
      hive.research(
        {
          brief: {
            goal: id,
            scope_items: items.map((item) => (typeof item === 'string' ? { topic: item } : item)),
          },
        },
        { id, out, sources: [notes], depth: 'executive', yes: true, ...more },
      ),
    asked: (kind) => requests.filter((request) => kindOf(request) === kind),
    findings: () => JSON.parse(read('output/findings.json')),
    report: () => read('output/report.md').replaceAll('\\', ''),
  }
}

const inTurn =
  (...replies) =>
  (request) => {
    const reply = replies[request.turn] ?? 'That is all.'
    return typeof reply === 'function' ? reply(request) : reply
  }
const finding = (quote, claim = quote, rest = {}) => ({ passage: 1, quote, question: 1, claim, ...rest })

describe('claims', () => {
  const QUOTES = [
    'Alder did not pass the safety audit.',
    'Alder shipped 120 pallets and Birch shipped 860 pallets.',
    'Alder had sales of $4.2 million.',
    'The canteen of Alder serves soup on Fridays.',
  ]

  test.concurrent('none of six false ones is published or counted', async () => {
    const planted = [
      finding(QUOTES[0], 'Alder passed the safety audit.'),
      finding(QUOTES[1], 'Alder shipped 860 pallets and Birch shipped 120 pallets.'),
      finding(QUOTES[2], 'Alder had sales of $4.2 billion.'),
      finding(QUOTES[2], 'Alder had sales of €4.2 million.'),
      finding(QUOTES[2], 'The sales of Dahlia were $4.2 million.'),
      finding(QUOTES[3]),
    ]
    const run = study(
      { 'a.md': QUOTES.join('\n\n') },
      {
        task: inTurn(record(...planted)),
        judge: (request) =>
          verdictsFor(request, (claim) =>
            claim.includes('soup') ? { answers: false } : { supported: false },
          ),
      },
    )
    const result = await run.research(['How did Alder do?'], { judgeModel: 'openai-compatible:strict' })

    expect(result).toMatchObject({ status: 'complete', research: { coverage: 0, answered: 0, questions: 1 } })
    expect(run.findings()).toEqual([])
    expect(run.report() + result.response).not.toMatch(/audit|pallets|sales|soup/)
    // The rules refuse three, and the judge gets the others in one call, with nothing of the task.
    const [judged, ...more] = run.asked('judge')
    expect([judged.model, judged.tools, more]).toEqual(['strict', [], []])
    expect(itemsIn(judged).map(({ claim }) => claim)).toEqual([0, 1, 5].map((index) => planted[index].claim))
    expect(judged.last).toContain(`<quote>${QUOTES[0]}</quote>\n\n${QUOTES[1]}`)
    expect(judged.body).not.toMatch(/Task:|<passage/)
  })

  test.concurrent("the judge's refusal goes back to the task, which may mend its claim", async () => {
    const run = study(
      { 'a.md': QUOTES[0] },
      {
        task: inTurn(
          record(finding(QUOTES[0], 'Alder passed.')),
          'Done.',
          record(finding(QUOTES[0], 'Alder failed.')),
        ),
        judge: (request) =>
          verdictsFor(
            request,
            (claim) => claim === 'Alder passed.' && { supported: false, reason: 'It says not.' },
          ),
      },
    )
    expect((await run.research(['Did Alder pass the audit?'])).research.coverage).toBe(100)
    expect(run.asked('task')[2].last).toMatch(/"Alder passed.".*It says not/)
    expect(run.findings()).toMatchObject([
      { claim: 'Alder failed.', verdict: 'supported', judge: 'openai-compatible:scripted' },
    ])
  })

  test.concurrent(
    "a true one may name the title's version, or multiply two quoted figures, and passes its audit",
    async () => {
      const [order, price] = ['The order is for 1,200 pallets.', 'A pallet costs $41.50.']
      const total = { more_quotes: [{ passage: 1, quote: price }], calculation: '1200 * 41.5' }
      const run = study(
        { 'a.md': `# Price list 3.11 of ID\n\n${order}`, 'b.md': price },
        {
          task: inTurn(
            use('calculate', { expression: '1200 * 41.5' }),
            record(finding(order, 'By list 3.11 the order costs $49,800.', total)),
          ),
        },
      )
      await run.research(['What does the order of pallets cost?'])

      expect(run.asked('task')[1].last).toBe('1200 × 41.5 = 49800')
      expect(run.report()).toContain('The order is for 1,200 pallets. [1][2]')
      expect(run.findings()).toMatchObject([
        { ...total, more_quotes: [{ quote: price, source: expect.stringContaining('b.md, line 1') }] },
      ])
      expect(itemsIn(run.asked('judge')[0])[0].whole).toContain(
        '<calculation>1200 × 41.5 = 49800</calculation>',
      )
      expect((await hive.audit(join(run.out, 'output/findings.json'))).claims).toMatchObject([
        { verdict: 'supported' },
      ])
    },
  )

  test.concurrent(
    'a judge that cannot be reached leaves them unjudged, and a later run judges them',
    async () => {
      let isDown = true
      const question = 'Did Alder pass the audit?'
      const run = study(
        { 'a.md': QUOTES[0] },
        { judge: () => (isDown ? { status: 401 } : undefined) },
        { [question]: 'audit' },
      )
      const first = await run.research([question], { depth: 'standard' })

      expect(first).toMatchObject({ status: 'complete', research: { coverage: 0, round: 1 } })
      expect(first.notices.join()).toMatch(/The judge failed.*waggle research --continue/)
      expect(run.findings()).toMatchObject([{ verdict: 'unjudged' }])
      expect(run.report()).toContain(`*Not judged:* ${QUOTES[0]} [1]`)
      expect(run.report()).not.toMatch(/found supported|refused|has an answer/)

      isDown = false
      const tasks = run.asked('task').length
      expect(await hive.continueResearch(run.out)).toMatchObject({
        status: 'complete',
        research: { coverage: 100, pass: 0 },
      })
      expect([run.asked('task').length, run.report().includes('Not judged')]).toEqual([tasks, false])
      await expect(hive.continueResearch(run.out)).rejects.toThrow('is finished')
    },
  )
})

describe('a task', () => {
  const [REPLACES, APPEARED] = ['The old gadget is replaced by Quillon.', 'Quillon came out in 1999.']
  const WHEN = 'When did the successor of the old gadget appear?'
  const chain = finding(APPEARED, 'Its successor Quillon came out in 1999.', {
    more_quotes: [{ passage: 1, quote: REPLACES }],
  })

  test.concurrent('follows a lead by searching again, and has no shell', async () => {
    const run = study(
      { 'a.md': REPLACES, 'b.md': APPEARED },
      { task: inTurn(use('shell', { command: 'ls' }), use('search', { query: 'Quillon' }), record(chain)) },
    )
    const result = await run.research([WHEN], { approveTools: ['*'] })

    expect(result.research.coverage).toBe(100)
    const [first, second, third] = run.asked('task')
    expect(first.tools).toEqual(
      ['record', 'search', 'read_around', 'open', 'find', 'calculate'].map((name) => `__${name}__`),
    )
    expect([first.last.includes(APPEARED), third.last.includes(APPEARED)]).toEqual([false, true])
    expect(second.last).toContain('There is no tool __shell__')
    expect(first.body).not.toContain(run.notes)
    expect(result.toolCalls.map(({ summary }) => summary).slice(1)).toEqual([
      'search: Quillon',
      'record 1 finding',
    ])
  })

  test.concurrent(
    "leaves its leads, searches and failures to the next round's planner and task",
    async () => {
      const run = study(
        { 'a.md': REPLACES, 'b.md': APPEARED },
        {
          plan: (request) =>
            json({
              tasks: tasksFor(request).map((task) =>
                request.last.includes('Quillon')
                  ? { ...task, description: 'Date it', search_queries: ['Quillon'] }
                  : task,
              ),
            }),
          task: (request) =>
            (request.messages[0].text.includes('Date it')
              ? inTurn(record(chain))
              : inTurn(
                  use('search', { query: 'heir apparent' }),
                  record(finding(REPLACES, REPLACES, { question: 0 }), finding(REPLACES, 'It was in 1888.')),
                  'No date.',
                ))(request),
        },
      )
      expect((await run.research([WHEN], { depth: 'standard' })).research).toMatchObject({
        round: 2,
        coverage: 100,
      })
      expect(run.asked('plan')[1].last).toMatch(
        /Leads.*\n.*replaced by Quillon[^]*heir apparent[^]*refused.*\n.*1888[^]*No date/,
      )
      expect(run.findings()).toMatchObject([{ quote: APPEARED, more_quotes: [{ quote: REPLACES }] }])
    },
  )

  test.concurrent.each([
    ['executive', 5],
    ['standard', 10],
  ])('at %s depth ends after %d calls, and is told which is its last', async (depth, calls) => {
    const run = study(
      { 'a.md': REPLACES },
      {
        task: ({ turn, last }) =>
          last.includes('last reply') ? record(finding(REPLACES)) : use('search', { query: `try ${turn}` }),
      },
    )
    expect((await run.research([WHEN], { depth })).research.coverage).toBe(100)
    expect(run.asked('task')).toHaveLength(calls)
  })

  test.concurrent('that repeats a failing call ends early, and parks nothing', async () => {
    const run = study({ 'a.md': REPLACES }, { task: () => use('read_around', { passage: 77 }) })
    expect(await run.research([WHEN])).toMatchObject({ status: 'complete', research: { coverage: 0 } })
    expect(run.asked('task')).toHaveLength(3)
  })

  test.concurrent('reads around a passage, and follows a link between files to its anchor', async () => {
    const filler = '<p>Nothing of note stands here.</p>'.repeat(600)
    const run = study(
      {
        'a.html': `<h2>Old</h2><p>${REPLACES}</p><h2>More</h2><p>See <a href="ID-b.html#date">here</a>, <a href="/etc/hostname">there</a> or <a href="${elsewhere.origin}/">online</a>.</p>`,
        'b.html': `${filler}<p id=date>${APPEARED}</p>`,
      },
      {
        task: inTurn(
          use('read_around', { passage: 1 }),
          ({ last }) => use('open', { source: /^here: (.*)$/m.exec(last)[1] }),
          use('open', { source: '/etc/hostname' }),
          use('open', { source: `${elsewhere.origin}/` }),
        ),
      },
    )
    await run.research([WHEN], { depth: 'standard' })
    const [, around, linked, file, address] = run.asked('task').map(({ last }) => last)
    expect(around).toContain(`<links>\nhere: ${run.id}-b.html#date\n</links>`)
    expect(passagesIn({ messages: [{ text: linked }] })[0].text).toBe(APPEARED)
    expect([file, address]).toEqual([
      expect.stringContaining('There is no source'),
      expect.stringContaining('Not fetched'),
    ])
  })

  test.concurrent(
    'fetches only addresses that it was given, and shares its pages with the next task',
    async () => {
      const [CATCH, TIDE] = ['What are the yearly figures of the harbour?', 'How far does the water rise?']
      const first = inTurn(
        {
          calls: [`${elsewhere.origin}/secret`, `${web.origin}/report?secret`, `${web.origin}/tides`].map(
            (source) => ({ name: '__open__', input: { source } }),
          ),
        },
        use('open', { source: `${web.origin}/report#catch` }),
        use('search_web', { query: 'tide' }),
        record(finding('The boats landed 350 tonnes.')),
      )
      const run = study(
        {},
        {
          plan: (request) =>
            json({
              tasks: tasksFor(request).map((task, index) => ({ ...task, depends_on: index > 0 ? [1] : [] })),
            }),
          task: (request) => (request.messages[0].text.includes(CATCH) ? first(request) : undefined),
        },
        { [TIDE]: 'tide rises' },
      )
      const result = await run.research([CATCH, TIDE], { sources: [`${web.origin}/`], search: 'searxng' })

      expect(result.research.coverage).toBe(100)
      expect(result.toolCalls.slice(0, 3).map(({ output }) => output)).toEqual(
        Array(3).fill(expect.stringContaining('Not fetched')),
      )
      expect([elsewhere.paths(), web.paths().filter((path) => !/search|robots/.test(path))]).toEqual([
        [],
        ['/', '/report', '/tides'],
      ])
      expect(run.findings().map(({ location }) => location)).toEqual([
        `${web.origin}/report`,
        `${web.origin}/tides`,
      ])
    },
  )

  test.concurrent(
    'for an overview starts with several sources, and is sent back if it uses only one',
    async () => {
      const question = 'What do people say of the ferry?'
      const praise = Array.from(
        { length: 60 },
        (_, n) => `## ${n}\n\nPeople say of the ferry that it is quick${'!'.repeat(n)}.`,
      ).join('\n\n')
      const run = study(
        {
          'a.md': praise,
          'b.md': 'One islander finds the ferry far too dear, though he takes it to town on most days.',
        },
        {
          task: inTurn(record(finding('People say of the ferry that it is quick.')), 'Done.', (request) =>
            record(...findingsFor(request, { [question]: 'dear' })),
          ),
        },
      )
      await run.research([{ topic: 'Views', type: 'overview', questions: [question] }])
      expect(passagesIn(run.asked('task')[0])[1].text).toContain('too dear')
      expect(run.asked('task')[2].last).toContain('all your findings come from one source')
      expect(new Set(run.findings().map(({ location }) => location)).size).toBe(2)
    },
  )

  test.concurrent('starts with the best passages, before those of weak sources or of its topic', async () => {
    const weak = Array.from({ length: 40 }, (_, n) => [`w${n}.md`, `Boat ${n} is a ferry. It is old.`])
    const run = study(
      {
        'a.md': '# Adults\n\nThe ferry fare is 12 euros.\n\n# Children\n\nThe ferry fare is 6 euros.',
        'b.md': 'Prices of bread rose.',
        ...Object.fromEntries(weak),
      },
      { task: inTurn() },
    )
    await run.research([{ topic: 'Prices', type: 'overview', questions: ['What is the ferry fare?'] }])
    const texts = passagesIn(run.asked('task')[0]).map(({ text }) => text)
    expect(texts.slice(0, 3).filter((text) => text.includes('fare'))).toHaveLength(2)
    expect(texts.slice(0, 10).join()).not.toContain('bread')
    expect(new Set(texts).size).toBe(texts.length)
  })

  test.concurrent(
    'whose model calls no tool is asked for JSON, which is checked in the same way',
    async () => {
      const quote = 'The crossing takes 35 minutes.'
      const run = study(
        { 'a.md': quote },
        {
          task: () => 'It takes 35 minutes.',
          findings: (request) =>
            json({
              findings: [finding(quote, faultsIn(request) ? quote : 'The crossing takes 53 minutes.')],
            }),
        },
      )
      const result = await run.research(['How long does the crossing take?'])
      expect(faultsIn(run.asked('findings')[1])).toContain('It gives 53')
      expect(run.findings()).toMatchObject([{ claim: quote, verdict: 'supported' }])
      expect(result.research.coverage).toBe(100)
    },
  )

  test.concurrent('that finds a heading is shown what follows it', async () => {
    const run = study(
      { 'a.md': 'The ferry is new.\n\nStops:\n\nSkarvik\n\nHolm' },
      { task: inTurn(() => use('find', { source: `${run.id}-a.md`, text: 'stops' })) },
    )
    await run.research(['Is the ferry new?'])
    expect(run.asked('task')[1].last).toMatch(/Stops:\s+Skarvik\s+Holm/)
  })
})

describe('tables', () => {
  const days = Array.from(
    { length: 1461 },
    (_, day) =>
      `${new Date(Date.UTC(2012, 0, 1 + day)).toISOString().slice(0, 10)},${day === 953 ? 35.6 : (day * 7) % 30}`,
  )
  const tableIn = ({ messages }) => /<tables>\n(\w+)\(/.exec(messages[0].text)[1]
  const query = (sql) => (request) => use('query', { sql: sql.replace('TABLE', tableIn(request)) })

  test.concurrent(
    'give the true maximum of 1,461 rows, by a cited query whose literals are no evidence',
    async () => {
      const run = study(
        { 'weather.csv': `date,temp_max\n${days.join('\n')}` },
        {
          task: inTurn(
            query('WITH t AS (SELECT 1) DELETE FROM TABLE'),
            query('SELECT date, 99.9 AS temp_max FROM TABLE LIMIT 1'),
            record(finding('date: 2012-01-01; temp_max: 99.9', 'The hottest day had 99.9.')),
            query('SELECT date, temp_max FROM TABLE ORDER BY temp_max DESC LIMIT 1'),
            ({ last }) =>
              record(finding(/^date: .*/m.exec(last)[0], 'The hottest day was 11 August 2014, at 35.6.')),
          ),
        },
      )
      await run.research(['Which day was hottest?'], { depth: 'standard' })

      const [first, deleted, , planted] = run.asked('task').map(({ last }) => last)
      expect(first).toMatch(/weather\("date" DATE, "temp_max" REAL\), 1,461 rows/)
      expect([deleted, planted]).toEqual([
        expect.stringContaining('syntax error'),
        expect.stringContaining('gives 99.9'),
      ])
      expect(run.findings()).toMatchObject([
        { quote: 'date: 2014-08-11; temp_max: 35.6', query: expect.stringContaining('ORDER BY') },
      ])
      for (const shown of [run.asked('judge')[0].last, run.report(), run.read('output/report.html')])
        expect(shown).toContain('ORDER BY temp_max DESC LIMIT 1')
    },
  )

  test.concurrent(
    'of a workbook, a PDF and a page can be joined, and an endless query is stopped',
    async () => {
      const run = study(
        { 'page.html': '<table><tr><th>Supplier<th>Code<tr><td>alder<td>PX-112</table>' },
        {
          task: inTurn(
            use('tables', { words: 'cost' }),
            ({ last }) =>
              use('query', {
                sql: `SELECT p.Share, s."Unit cost" FROM prices p JOIN ${/\w+_page/.exec(last)[0]} h USING (Supplier) JOIN stock s ON s.Code = h.Code`,
              }),
            use('query', {
              sql: 'WITH RECURSIVE n(x) AS (SELECT Share FROM prices UNION ALL SELECT x FROM n) SELECT count(*) FROM n',
            }),
          ),
        },
      )
      for (const name of ['prices.xlsx', 'stock.pdf'])
        copyFileSync(`test/fixtures/documents/${name}`, join(run.notes, name))
      await run.research(['What does it cost?'])
      const [, , joined, endless] = run.asked('task').map(({ last }) => last)
      expect([joined, endless]).toEqual([
        expect.stringContaining('Share: 12.5; Unit cost: 22.5'),
        'The query took more than 15 s.',
      ])
    },
  )
})

test.concurrent(
  'a continuation keeps its unchanged sections, and shows the coverage of the whole report',
  async () => {
    const facts = {
      'When did the bridge open?': 'The bridge opened in 1932.',
      'Who runs the ferry?': 'The islanders run the ferry.',
    }
    const run = study(
      { 'a.md': Object.values(facts).join('\n\n') },
      {
        change: () =>
          json({
            changes: [
              { scope_item_id: 'new', topic: 'Tram', type: 'research', questions: ['What powers the tram?'] },
            ],
          }),
        // The second summary cites in another order.
        summary: ({ last }) =>
          last.includes('tram')
            ? json({ sentences: [{ text: facts['Who runs the ferry?'], cites: ['r2.1'] }] })
            : undefined,
      },
      facts,
    )
    await run.research(Object.keys(facts))
    const sections = () => /## When did[^]*?run the ferry\. \[\d]/.exec(run.report())[0]
    const before = sections()
    const result = await hive.continueResearch(run.out, 'And the tram?', { yes: true })

    expect(result.research).toMatchObject({ coverage: 66.6, answered: 2, questions: 3 })
    expect(run.report()).toContain('Questions answered: 2 of 3 · Coverage: 66.6%')
    expect([sections(), run.asked('section').length]).toEqual([before, 2])
    expect(result.notices).toEqual([
      expect.stringMatching(/^Coverage, for the items of this continuation, 0%/),
    ])
    expect(JSON.parse(run.read('state/coverage.json')).overall_coverage).toBe(0)
    for (const planner of [run.asked('change')[0], run.asked('plan').at(-1)])
      expect(planner.last).toContain('The bridge opened in 1932.')
  },
)
