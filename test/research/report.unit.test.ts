// The report's workflow function and activities, on a real store and folder. The model is a scripted double.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { jest } from '@jest/globals'
import * as workflow from '@temporalio/workflow'
import { parseHTML } from 'linkedom'
import Papa from 'papaparse'
import * as researchActivities from '../../src/activities/research/index.js'
import { researchData } from '../../src/adapters/research/data.js'
import { runData } from '../../src/adapters/store/run-data.js'
import { openStore } from '../../src/adapters/store/store.js'
import { estimateTokens } from '../../src/domain/agent/request.js'
import { parseBrief } from '../../src/domain/research/brief/index.js'
import { reportInputKey, reportInputSchema } from '../../src/domain/research/report/input.js'
import { comparableFigures, conflictingFigures } from '../../src/domain/research/report/aggregate.js'
import { checkByRules } from '../../src/domain/research/report/check-draft.js'
import { builtInLabels, ENGLISH } from '../../src/domain/research/report/labels.js'
import { TRANSLATIONS } from '../../src/domain/research/report/translations/index.js'
import { linkTo } from '../../src/domain/research/report/links.js'
import { itemsIn, kindOf, verdictsFor } from '../support/research-model.js'
import { scriptedModel } from '../support/scripted-model/index.js'

// There is no history here, so every patch applies.
jest.unstable_mockModule('@temporalio/workflow', () => ({ ...workflow, patched: () => true }))
const { writeReport } = await import('../../src/workflows/research/report.js')

const root = mkdtempSync(join(tmpdir(), 'waggle-report-'))
afterAll(() => rmSync(root, { recursive: true, force: true }))

const [HOW, COST, RUNNING, TROUBLE] = ['How?', 'What does it cost?', 'And to run?', 'What went wrong?']
const scope_items = [
  { id: 's1', topic: 'Working', questions: [HOW] },
  { id: 's2', topic: 'Costs', type: 'data', priority: 'high', questions: [COST, RUNNING] },
  { id: 's3', topic: 'Experience', questions: [TROUBLE] },
]

const finding = (id, question, quote, { location = `${id}.md`, ...rest } = {}) => ({
  id,
  task_id: id.split('.')[0],
  scope_item_id: scope_items.find(({ questions }) => questions.includes(question)).id,
  question,
  claim: 'An unchecked claim',
  quote,
  source: `${location}, line 7`,
  source_id: location,
  source_title: `Title of ${location}`,
  location,
  ...rest,
})
const price = (value, rest = {}) => ({
  figure: { label: 'Price', value, unit: 'EUR', date: '2023', ...rest },
})

const how = finding('o1.1', HOW, 'A pump moves heat from the ground.')
const cheap = finding('d1.1', COST, 'In 2023 it cost 1,800 EUR.', price(1800))
const dear = finding('d1.2', COST, 'We paid 2,400 EUR in 2023.', price(2400))
const running = finding('d1.3', RUNNING, 'Power is the main running cost.')

const says = (...sentences) =>
  JSON.stringify({ sentences: sentences.map(([text, ...cites]) => ({ text, cites })) })
const partOf = ({ system, last }) =>
  system.includes('translate') ? 'labels' : (/^Section: (.*)$/m.exec(last)?.[1] ?? 'summary')

/** With no script there is no model. The activities are called directly, in place of Temporal. */
async function report({
  script,
  judge = (request) => verdictsFor(request),
  goal = 'Heat the school',
  language = 'en',
  settings,
  dir,
  pass = 0,
  items = scope_items,
  ...overrides
}) {
  dir ??= mkdtempSync(join(root, 'out-'))
  const model = await scriptedModel((request) => (kindOf(request) === 'judge' ? judge : script)(request))
  const store = openStore({ WAGGLE_HOME: mkdtempSync(join(root, 'home-')) })
  await researchData(store, 'run')
    .entry(reportInputKey(pass), reportInputSchema)
    .write({
      brief: parseBrief({ goal, language, scope_items: items }),
      depth: 'standard',
      extractive: !script,
      gaps: [],
      coverage: {
        iteration: 1,
        overall_coverage: 50,
        target: 80,
        decision: 'done',
        reason: '',
        by_scope: Object.fromEntries(
          items
            .filter(({ id }) => !overrides.unchosen?.includes(id))
            .map(({ id, topic }) => [
              id,
              { topic, coverage_percent: 0, covered_aspects: [], missing_aspects: [] },
            ]),
        ),
      },
      rounds: [],
      unchosen: [],
      additionalContext: [],
      ...overrides,
    })
  const step = {
    uid: 'run',
    store,
    data: runData(store, 'run'),
    env: model.env,
    settings: { model: script && model.env.WAGGLE_MODEL, ...settings },
    toolbox: { models: new Map() },
    gate: { call: (_model, _signal, request) => request(), spent: () => undefined },
    redact: (text) => text,
    emit: () => undefined,
    signal: new AbortController().signal,
  }
  const steps = () => new Proxy({}, { get: (_, name) => (input) => researchActivities[name](input, step) })
  const notices = []
  const run = { anywhere: steps, onHost: steps, settings: {}, notice: (text) => notices.push(text) }
  const write = () => writeReport({ run, ledgerRef: { dir }, status: { pass } })
  const result = await write().finally(model.close)
  const read = (name) => readFileSync(join(dir, 'output', name), 'utf8')
  const { document } = parseHTML(read('report.html'))
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent)
  const requests = model.requests.filter((request) => kindOf(request) !== 'judge')
  const judged = model.requests.flatMap(itemsIn)
  return { ...result, dir, read, md: read('report.md'), document, texts, write, notices, requests, judged }
}

describe('with a model', () => {
  test('sends back an invented figure or citation, then drops it, and writes the summary last', async () => {
    const replies = {
      Working: says(['It moves heat.', 'o1.1'], ['It is magic.', 'r9.9']),
      Costs: says(['It costs 1800 EUR.', 'd1.1'], ['It pays back in 12 years.', 'd1.1']),
      summary: says(['One paid 1,800 EUR.', 'd1.1'], ['Another paid 2,400 EUR.', 'd1.1']),
    }
    const { md, read, requests, summary, write } = await report({
      findings: [how, cheap, running],
      script: (request) => replies[partOf(request)],
    })

    expect(md).toContain('## Summary\n\nOne paid 1,800 EUR. [1]\n')
    expect(md).toContain('## Working\n\nIt moves heat. [2]\n')
    expect(md).toContain(`It costs 1800 EUR. [1]\n\n### ${RUNNING}\n\n> ${running.quote} [3]`)
    expect(md).toContain(`## Experience\n\n*${ENGLISH.nothingOnTopic}*`)
    expect(md + read('report.html') + summary).not.toMatch(/magic|12 years|2,400|unchecked/)
    expect(summary).toMatch(/^One paid 1,800 EUR. \[1]\n[^]*\[1] d1.1.md, line 7/)

    expect(requests.map(partOf).slice(0, 2).sort()).toEqual(['Costs', 'Working'])
    expect(requests.map(partOf).slice(6)).toEqual(['summary', 'summary', 'summary'])
    expect(requests.findLast((request) => partOf(request) === 'Costs').last).toContain('gives 12')
    // The model is closed by now, so doing it again can only use the stored replies.
    await write()
    expect(read('report.md')).toBe(md)
  })

  test('has the judge see each sentence once, with its quotes alone, and drops what it refuses', async () => {
    const { md, judged, requests } = await report({
      findings: [how, running],
      script: (request) =>
        partOf(request) === 'Costs'
          ? says(['Power matters.', 'd1.3'])
          : says(['It moves heat.', 'o1.1'], ['It moves no heat.', 'o1.1']),
      judge: (request) =>
        verdictsFor(
          request,
          (claim) => claim.includes('no heat') && { supported: false, reason: 'It does.' },
        ),
    })
    expect(md).toContain('## Working\n\nIt moves heat. [1]\n')
    expect(md).not.toContain('no heat')
    expect(md).toContain(`${ENGLISH.judged}: 3 (openai-compatible:scripted).`)
    expect(requests.findLast((request) => partOf(request) === 'Working').last).toMatch(
      /"It moves no heat.".*It does/,
    )
    expect(judged.map(({ claim }) => claim).sort()).toEqual([
      'It moves heat.',
      'It moves no heat.',
      'Power matters.',
    ])
    expect(judged.find(({ claim }) => claim === 'Power matters.').whole).not.toContain(how.quote)
  })

  test('marks its text as not judged when the judge gives no verdict', async () => {
    const { md } = await report({
      findings: [how],
      script: () => says(['It moves heat.', 'o1.1']),
      judge: () => 'Hm.',
    })
    expect(md).toContain('*Not judged:* It moves heat. [1]')
    expect(md).toContain(`${ENGLISH.notJudged}: 2.`)
    expect(md).not.toContain(ENGLISH.judged)
  })

  test("publishes a computed figure with its working, an inference as one, the question's version, and a lack", async () => {
    const sentences = [
      { text: 'One paid 600 EUR more.', cites: ['d1.1', 'd1.2'], calculation: '2400 - 1800' },
      { text: 'So prices vary for Pump 2.5.', cites: ['d1.1', 'd1.2'], inference: true, new_paragraph: true },
      { text: 'No source says what it costs to run.', cites: ['u2.2'] },
    ]
    const { md, texts, summary, requests } = await report({
      goal: 'Buy Pump 2.5?',
      findings: [cheap, dear],
      script: () => JSON.stringify({ sentences }),
    })
    expect(requests).toHaveLength(2)
    expect(md).toContain(
      'One paid 600 EUR more. (2400 - 1800 = 600) [1][2]\n\n*Inference:* So prices vary for Pump 2.5. [1][2] No source says what it costs to run.\n',
    )
    expect(texts('#summary .tag, #summary .working')).toEqual(['(2400 - 1800 = 600)', 'Inference:'])
    expect(texts('#summary li')).toEqual([TROUBLE, HOW].sort((a, b) => a.localeCompare(b)))
    expect(summary).toContain('Inference: So prices vary')
  })

  test('gives a comparison as a table of cited cells, each checked under its row and column', async () => {
    const cell = (text, id) => ({ text, cites: [id] })
    const table = {
      columns: ['', 'Ours', 'Theirs', 'In 1999'],
      rows: [
        {
          label: 'Price',
          cells: [cell('2,400 EUR', 'd1.2'), cell('1,800 EUR', 'd1.1'), cell('1,800 EUR', 'd1.1')],
        },
        { label: 'Year', cells: [cell('2023', 'd1.2'), null, null] },
        { label: 'Short', cells: [cell('2023', 'd1.2')] },
      ],
    }
    const { md, texts, judged, summary, requests } = await report({
      findings: [cheap, dear],
      script: () => JSON.stringify({ sentences: [{ text: '| Ours | Theirs |', cites: ['d1.1'] }], table }),
    })
    expect(md).toContain(
      '|  | Ours | Theirs |\n| --- | --- | --- |\n| Price | 2,400 EUR [1] | 1,800 EUR [2] |\n| Year | 2023 [1] | – |\n',
    )
    expect(md).not.toMatch(/1999|Short|\\\|/)
    expect(texts('#summary td .cite a')).toEqual(['1', '2', '1'])
    expect(judged.map(({ claim }) => claim)).toContain('Price — Theirs: 1,800 EUR')
    expect(requests.at(-1).last).toMatch(
      /a cell, or null, for every column[^]*never in a sentence[^]*gives 1999/,
    )
    expect(summary).toContain('Price\n  Ours: 2,400 EUR [1]\n  Theirs: 1,800 EUR [2]')
  })

  test.each([
    ['executive', 4],
    ['deep_dive', 32],
  ])('at %s depth, a section has up to %d sentences', async (depth, most) => {
    const many = Array.from({ length: 40 }, (_, n) => [`It moves heat${'!'.repeat(n + 1)}`, 'o1.1'])
    const { texts, requests } = await report({ depth, findings: [how], script: () => says(...many) })
    expect(requests[0].system).toContain(`to ${most} plain sentences`)
    expect(texts('#part-1 .cite')).toHaveLength(most)
  })

  test('keeps the best try, and falls back to quotes where none passed', async () => {
    const tries = [says(['It moves heat.', 'o1.1'], ['Uncited.']), 'Sorry.', 'Sorry.']
    const { md } = await report({
      findings: [how, running],
      script: (request) => (partOf(request) === 'Working' ? tries.shift() : 'Here is some prose.'),
    })
    expect(md).toContain('## Working\n\nIt moves heat. [2]')
    expect(md).toContain(`## Costs\n\n*${ENGLISH.quotedInstead}*\n\n### ${RUNNING}\n\n> ${running.quote}`)
    expect(md).not.toMatch(/Sorry|Uncited|some prose/)
  })

  test('shows a disagreement that it names, once, with both quotes', async () => {
    const { texts } = await report({
      findings: [cheap, dear],
      script: () =>
        JSON.stringify({
          sentences: [{ text: 'Prices vary.', cites: ['d1.1', 'd1.2'] }],
          disagreements: [{ text: '1,800 or 2,400.', one_side: ['d1.1'], other_side: ['d1.2'] }],
        }),
    })
    expect(texts('aside')).toEqual([expect.stringMatching(/1,800 or 2,400.*it cost 1,800.*We paid/s)])
  })

  test('fits 40 long findings into an 8k window, with every question among them', async () => {
    const long = Array.from({ length: 40 }, (_, n) =>
      finding(`d2.${n}`, COST, '地中熱の"費用"。'.repeat(400)),
    )
    const { requests, read } = await report({
      findings: [...long, running],
      settings: { maxContextTokens: 8000 },
      script: () => says(['Power matters.', 'd1.3']),
    })
    expect(requests).toHaveLength(2)
    for (const { body } of requests) expect(estimateTokens(body)).toBeLessThan(6000)
    expect(JSON.parse(read('findings.json'))).toHaveLength(41)
  })

  test('has the labels of another language translated, and checks them', async () => {
    const polish = Object.fromEntries(Object.keys(ENGLISH).map((key) => [key, `pl-${key}`]))
    const tries = [{ ...polish, notFound: ENGLISH.notFound }, polish]
    const { texts, requests } = await report({
      language: 'pl',
      findings: [],
      script: () => JSON.stringify(tries.shift()),
    })
    expect(requests.map(partOf)).toEqual(['labels', 'labels'])
    expect(requests[1].system).toContain('into Polish')
    expect(requests[1].last).toContain('"notFound" is still in English')
    expect(texts('h2')).toEqual(['pl-summary', 'pl-coverage', 'pl-notFound'])
  })

  test('asks nothing when nothing was found, and tells empty from failed', async () => {
    const { md, requests, summary, read } = await report({
      findings: [],
      script: () => ({ status: 500 }),
      unchosen: ['s3'],
      gaps: [
        { kind: 'empty', what: 'search', subject: 'pump price', reason: 'no results' },
        { kind: 'failed', what: 'task', subject: 'd2', reason: 'HTTP 500' },
      ],
    })
    expect(requests).toEqual([])
    expect(summary).toBe(ENGLISH.nothingFound)
    expect(md).toContain(`### ${ENGLISH.failed}\n\n- Task: d2 — HTTP 500\n`)
    expect(md).toContain(`### ${ENGLISH.empty}\n\n- Search: pump price — no results\n`)
    expect(md).toContain(`### ${ENGLISH.leftOut}\n\n- Experience\n`)
    expect(md).toContain(`- Costs: ${RUNNING}`)
    expect(md).not.toContain(TROUBLE)
    expect(JSON.parse(read('findings.json'))).toEqual([])
  })
})

describe('the checks', () => {
  test('read ids in the text as citations, not as figures', () => {
    const sentences = [{ text: 'It cost 1.800 EUR [d1.1, o1.1].', cites: [] }]
    expect(checkByRules({ sentences }, { goal: '', citable: [how, cheap] }, 9)).toEqual({
      draft: { sentences: [{ text: 'It cost 1.800 EUR.', cites: ['d1.1', 'o1.1'] }], disagreements: [] },
      problems: [],
    })
  })

  test.each([
    ['one side', 'They differ.', []],
    ['an unknown side', 'They differ.', ['r7.1']],
    ['one quote on both sides', 'They differ.', ['d1.1']],
    ['a figure of its own', 'They differ by 600.', ['d1.2']],
  ])('refuse a disagreement with %s', (_, text, other_side) => {
    const disagreements = [{ text, one_side: ['d1.1'], other_side }]
    const { draft, problems } = checkByRules(
      { sentences: [], disagreements },
      { goal: '', citable: [cheap, dear] },
      9,
    )
    expect(draft.disagreements).toEqual([])
    expect(problems.join()).toContain(text)
  })

  test.each([
    ['another value', price(2400, { label: ' price' }), 1],
    ['the same value', price(1800), 0],
    ['another date', price(2400, { date: '2024' }), 0],
    ['another unit', price(2400, { unit: 'USD' }), 0],
    ['the same source', { ...price(2400), source_id: cheap.source_id }, 0],
  ])('compare figures: %s', (_, change, conflicts) => {
    expect(conflictingFigures([cheap, { ...dear, ...change }])).toHaveLength(conflicts)
  })
})

describe('a chart', () => {
  const row = (label, measure, unit, date) => ({ figure: { label, measure, unit, date, value: 1 } })

  test.each([
    ['two firms in one year', [row('A', 'sales', 'EUR', '2023'), row('B', 'Sales', 'EUR', '2023')], 1],
    ['one firm in two years', [row('A', 'sales', 'EUR', '2023'), row('A', 'sales', 'EUR', '2024')], 1],
    ['two firms in two years', [row('A', 'sales', 'EUR', '2023'), row('B', 'sales', 'EUR', '2024')], 0],
    ['two measures in one unit', [row('A', 'sales', 'EUR'), row('B', 'price', 'EUR')], 0],
    ['figures that name no measure', [row('Sales', undefined, 'EUR'), row('Price', undefined, 'EUR')], 0],
    ['two scales', [row('A', 'sales', 'EUR'), row('B', 'sales', 'million EUR')], 0],
  ])('of %s', (_, rows, charts) => {
    expect(comparableFigures(rows)).toHaveLength(charts)
  })

  test('has a bar for each figure, in proportion', async () => {
    const findings = [
      { ...cheap, ...price(1800, { label: 'Theirs', measure: 'Price' }) },
      { ...dear, ...price(2400, { label: 'Ours', measure: 'Price' }) },
    ]
    const { texts, document } = await report({ findings })
    expect(texts('figcaption, figure .label')).toEqual(['Price, 2023 (EUR)', 'Theirs', 'Ours'])
    expect([...document.querySelectorAll('svg rect')].map((bar) => bar.getAttribute('width'))).toEqual([
      '75.00%',
      '100.00%',
    ])
  })
})

test.each([
  ['/data/docs/a b.pdf', ', page 3', 'Bees dance.', '../../docs/a%20b.pdf#page=3'],
  [
    '/data/docs/a.html',
    ', line 3',
    'Bees half-dance, often.',
    '../../docs/a.html#:~:text=Bees%20half%2Ddance%2C%20often.',
  ],
  [
    'https://localhost/a',
    ', paragraph 3',
    'a b c d e f g h i j k',
    'https://localhost/a#:~:text=a%20b%20c%20d%20e,g%20h%20i%20j%20k',
  ],
  ['/data/out/a.csv', ', line 3', 'a: 1; b: 2', '../a.csv'],
  ['/home/someone/a.md', ', line 3', 'Bees dance.', undefined],
])('a citation of %s%s opens its page or passage', (location, place, quote, url) => {
  expect(linkTo({ location, source: location + place, quote }, '/data/out/output')).toBe(url)
})

test('a long goal gives way to a short title, and stands under it', async () => {
  const goal = `Find out ${'all about heat pumps and '.repeat(4)}more`
  expect((await report({ goal, findings: [how] })).texts('h1, .question')).toEqual([
    'Working, Costs, Experience',
    goal,
  ])
})

describe('with no model', () => {
  test('quotes passages under their questions, with figures, their conflict and coverage', async () => {
    const { md, texts, document, summary } = await report({
      findings: [how, cheap, dear],
    })
    for (const shown of [md, summary, texts('.method')[0]]) expect(shown).toContain(ENGLISH.extractive)
    expect(summary).toContain(`${COST}\n  “${cheap.quote}”\n  [1] d1.1.md, line 7`)
    expect(md).toContain(`### ${HOW}\n\n> ${how.quote} [3]`)
    expect(md).toContain('> Price (2023): 1,800 EUR [1] / 2,400 EUR [2]')
    expect(md).toContain('| Price | 2,400 | EUR | 2023 | [2] |')
    expect(md).toContain('| Topic | Questions with a match | Matched |')
    expect(md).toContain('| Working | 1 of 1 | 100% |\n| Costs | 1 of 2 | 50% |')
    expect(md + summary).not.toMatch(/answered|coverage|no answer/i)

    const marks = [...document.querySelectorAll('.cite')]
    expect(marks.length).toBeGreaterThan(3)
    for (const mark of marks) {
      const entry = document.querySelector(mark.querySelector('a').getAttribute('href'))
      expect(entry.querySelector('blockquote').textContent).toBe(mark.querySelector('.tip span').textContent)
      expect(entry.textContent).toContain('line 7')
    }
  })

  test("is in the brief's language where it has the labels, and else in English", async () => {
    const { texts, document, md } = await report({ language: 'Japanese', findings: [how] })
    expect(document.documentElement.getAttribute('lang')).toBe('ja')
    expect(texts('#summary h2, #sources h2')).toEqual(['要約', '出典'])
    expect(md).toContain('o1.1.md, 行 7')
    for (const label of Object.values(ENGLISH).filter((word) => /^[A-Z]/.test(word)))
      expect(md).not.toContain(label)

    expect(['pt_BR', 'Deutsch', 'ZH-cn'].map(builtInLabels)).toEqual(
      ['pt', 'de', 'zh'].map((tag) => TRANSLATIONS[tag]),
    )
    expect((await report({ language: 'plain Polish', findings: [] })).md).toContain('## Summary')
  })

  test('keeps what sources say as text', async () => {
    const quote = '<script>alert(1)</script> a | b\n# [x](javascript:go) ![y](http://localhost/y) \u001b[2J'
    const rigged = { location: 'javascript:go', source_title: '"><img src=x>' }
    const { md, document, texts, read, summary, dir } = await report({
      items: [{ ...scope_items[1], id: '../s2' }],
      findings: [
        finding('d1.1', COST, quote, { ...rigged, ...price(-5, { label: '=A1|B\n+1', unit: '@x' }) }),
        finding('d1.2', COST, '- 3 less', { location: 'http://localhost/a_(b)', ...price(3, { unit: '+' }) }),
      ].map((found) => ({ ...found, scope_item_id: '../s2' })),
    })
    expect(texts('script, img, link, iframe')).toEqual([])
    expect(texts('#source-1 blockquote')[0]).toContain('<script>alert(1)</script>')
    const links = [...document.querySelectorAll('a')].map((link) => link.getAttribute('href'))
    expect(links.filter((href) => !href.startsWith('#'))).toEqual([
      'http://localhost/a_(b)#:~:text=%2D%203%20less',
    ])

    expect(md).not.toMatch(/<|\p{Cc}(?<!\n)/u)
    expect(md).toContain(String.raw`a \| b # \[x\](javascript:go) !\[y\](http\://localhost/y)`)
    expect(md).toContain(String.raw`| =A1\|B +1 | -5 | @x |`)
    expect(md).toContain(String.raw`](http://localhost/a_\(b\)#`)
    expect(md).toContain(String.raw`> \- 3 less`)
    expect(summary).not.toContain('\u001b')

    expect(readdirSync(join(dir, 'output/data'))).toEqual(['item.1.csv'])
    expect(Papa.parse(read('data/item.1.csv'), { header: true, skipEmptyLines: true }).data).toMatchObject([
      { label: "'=A1|B\n+1", value: '-5', unit: "'@x", quote },
      { value: '3', unit: "'+", quote: "'- 3 less" },
    ])
  })

  test('a continuation merges the findings and keeps the earlier report, however often it is done', async () => {
    const first = await report({ findings: [how] })
    const earlier = [first.md, first.read('report.html')]
    const again = { ...how, id: 'c_o1.1', quote: how.quote.replace(' ', '\n'), source: 'o1.1.md, line 9' }
    const { md, read, write, dir } = await report({
      dir: first.dir,
      pass: 1,
      findings: [how, again, running],
      additionalContext: ['Look at running costs'],
    })
    await write()

    expect([read('report-1.md'), read('report-1.html')]).toEqual(earlier)
    expect(md).toMatch(/main running cost.*moves heat.*Look at running costs/s)
    expect(JSON.parse(read('findings.json'))).toEqual([again, running])
    expect(readdirSync(join(dir, 'output'))).toHaveLength(5)
  })

  test('says so when the folder cannot be written', async () => {
    const dir = join(root, 'blocked')
    mkdirSync(dir)
    writeFileSync(join(dir, 'output'), '')
    await expect(report({ dir, findings: [how] })).rejects.toThrow(/report cannot be written.*output/)
  })
})
