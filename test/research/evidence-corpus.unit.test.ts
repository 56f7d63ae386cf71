import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { readSources } from '../../src/activities/research/read-sources.js'
import { quoteAnswers, retrieve } from '../../src/adapters/research/corpus/search.js'
import { researchData } from '../../src/adapters/research/data.js'
import { openStore } from '../../src/adapters/store/store.js'

let root
beforeAll(async () => (root = await mkdtemp(join(tmpdir(), 'waggle-evidence-'))))
afterAll(() => rm(root, { recursive: true }))

const stepAt = (home) => ({
  store: openStore({ WAGGLE_HOME: home }),
  uid: 'run',
  settings: {},
  redact: (text) => text.replaceAll('hunter2hunter2', '[secret]'),
  signal: new AbortController().signal,
})

async function corpusOf(files) {
  const folder = await mkdtemp(join(root, 'case-'))
  const [sources, home] = [join(folder, 'sources'), join(folder, 'home')]
  await mkdir(sources)
  for (const [name, text] of Object.entries(files)) await writeFile(join(sources, name), text)
  const step = stepAt(home)
  const read = await readSources({ paths: [sources], skip: [], pass: 0 }, step)
  const within = { corpus: read.corpus, sourceIds: [] }
  const ask = (question, { kind = 'research', language = 'en', round = 1 } = {}) => {
    const task = { id: 't1', kind, scope_item_id: 's1', questions: [question] }
    return quoteAnswers(step, { ...within, task, topic: '', language, round })
  }
  return { ...read, sources, home, step, within, ask }
}

const quoted = (findings) => findings.map(({ quote }) => quote).join(' ')

const HOUSE = {
  'pump.md': '# Heat pump\n\nThe heat pump costs 12,400 euros.\n\n## Risks\n\nDelivery may slip to March.\n',
  'roof.txt': 'The roof was repaired in May 2021.',
}

describe('the corpus', () => {
  test('holds one copy of a document that is larger than its cache, however many read it', async () => {
    const { step, corpus } = await corpusOf(HOUSE)
    const data = researchData(step.store, 'run')
    const [stored] = await data.readBatch((await data.corpus(corpus).require()).batches[0])
    const batch = await data.writeBatch([{ ...stored, id: 'long', text: 'a'.repeat(33_000_000) }])
    const copies = [
      ...(await Promise.all([1, 2].map(() => data.readBatch(batch)))),
      await data.readBatch(batch),
    ]
    expect(new Set(copies).size).toBe(1)
  })

  test('has one source for equal files, names what it cannot use, and stores no secret', async () => {
    const files = {
      'a.txt': 'The gate code is hunter2hunter2.',
      'b.txt': 'The gate code is hunter2hunter2.',
      'c.txt': '',
    }
    const { documents, gaps, ask } = await corpusOf(files)
    expect(documents).toBe(1)
    expect(gaps).toMatchObject([{ kind: 'empty', subject: expect.stringContaining('c.txt') }])
    expect(quoted(await ask('What is the gate code?'))).toBe('The gate code is [secret].')
  })

  test('lists 200 gaps and counts the rest', async () => {
    const { gaps } = await corpusOf(
      Object.fromEntries(Array.from({ length: 203 }, (_, n) => [`${n}.txt`, ''])),
    )
    expect(gaps).toHaveLength(201)
    expect(gaps.at(-1).subject).toBe('3 more')
  })

  test('is indexed from the store alone, once for parallel tasks', async () => {
    const { home, sources, within } = await corpusOf(HOUSE)
    await rm(sources, { recursive: true })
    await cp(home, `${home}-elsewhere`, { recursive: true })
    const step = stepAt(`${home}-elsewhere`)
    const { get } = step.store.blobs
    const reads = []
    step.store.blobs.get = (key) => (reads.push(key), get(key))
    const search = () => retrieve(step, { ...within, queries: ['roof repairs'], limit: 1 })
    const [[passage], ...others] = await Promise.all([search(), search(), search()])
    expect(others).toEqual([[passage], [passage]])
    expect(reads).toEqual([expect.stringContaining('corpora/'), expect.stringContaining('batches/')])
    const document = await researchData(step.store, step.uid).readDocument(passage.sourceId)
    expect(document.text.slice(passage.start)).toBe(HOUSE['roof.txt'])
  })
})

test('retrieval serves each query and takes in fetched pages', async () => {
  const { step, within } = await corpusOf(HOUSE)
  const text = 'Solar panels last thirty years.'
  const page = {
    id: 'p',
    kind: 'web',
    title: 'Solar',
    location: 'url',
    text,
    unit: 'paragraph',
    marks: [],
    retrievedAt: '',
  }
  await researchData(step.store, step.uid).document('p').write(page)
  const input = { ...within, sourceIds: ['p'], queries: ['roof', 'solar panel'], limit: 5 }
  const texts = async (more) => (await retrieve(step, { ...input, ...more })).map((passage) => passage.text)
  expect(await texts()).toEqual([HOUSE['roof.txt'], text])
})

describe('an extractive answer', () => {
  test('is found in a few short files, also by a heading', async () => {
    const { ask } = await corpusOf(HOUSE)
    expect(await ask('How much does the heat pump cost?')).toMatchObject([
      {
        id: 't1.1',
        quote: 'The heat pump costs 12,400 euros.',
        source: expect.stringMatching(/pump.md, line 3$/),
      },
    ])
    expect(quoted(await ask('What are the main risks?'))).toBe('Delivery may slip to March.')
  })

  test.each(['What colour is the heat pump?', 'Who insures the roof?', 'Why?', '???'])(
    'is not given to "%s", in any round',
    async (question) => {
      const { ask } = await corpusOf(HOUSE)
      expect([await ask(question), await ask(question, { round: 4 })]).toEqual([[], []])
    },
  )

  test.each([
    [
      'de',
      'Wie hoch ist der Sauerstoffgehalt der Flüsse?',
      'Der Gehalt an Sauerstoff im Fluss liegt bei 9 mg.',
    ],
    ['de', 'Wann wurden die Häuser gebaut?', 'Das Haus wurde 1920 gebaut.'],
    ['zh', '蜜蜂如何传递信息？', '蜜蜂通过舞蹈传递信息。'],
    ['ja', '東京の人口はどのくらいですか？', '東京の人口は約1400万人です。'],
    ['ko', '서울의 인구는 얼마입니까?', '서울 인구는 약 940만 명이다.'],
    ['ru', 'Где зимуют пчёлы?', 'Пчела зимует в тёплом улье.'],
  ])('is found in %s: %s', async (language, question, sentence) => {
    const { ask } = await corpusOf({ ...HOUSE, 'answer.txt': sentence })
    expect(quoted(await ask(question, { language }))).toBe(sentence)
  })

  test('is whole sentences, of 400 characters at most', async () => {
    const filler = 'The meadow lay quiet all through that long and rainy afternoon. '.repeat(8)
    const sentence = 'Dr. K. Frisch decoded the waggle dance in 1945.'
    const { ask } = await corpusOf({ 'bees.txt': `${filler}${sentence} ${filler}` })
    const quote = quoted(await ask('Who decoded the waggle dance?'))
    expect(quote).toContain(sentence)
    expect(quote).toMatch(/^(The|Dr).*\.$/)
    expect(quote.length).toBeLessThanOrEqual(400)
  })

  const MANUAL = [
    '# Hive',
    '## Care',
    '- Feed the colony syrup in autumn.\n- Mites are treated with oxalic acid\n- Frames are replaced in spring.',
    '| Part | Material |\n| - | - |\n| Roof | Zinc. It lasts. |\n| Floor | Steel mesh |',
    'Bring these tools:',
    '- A smoker with pellets\n- A soft brush',
  ].join('\n\n')
  const PAGE =
    '<h2>Swarming season</h2>\n<p>It starts in May.</p>\n<h2>Stores</h2><p>Two facts.</p><ul><li>Wax melts easily</li>\n<li>Honey keeps well</li></ul>'

  test.each([
    ['How are mites treated?', [['- Mites are treated with oxalic acid', 6]]],
    ['What material is the floor?', [['| Floor | Steel mesh |', 12]]],
    ['What material is the roof?', [['| Roof | Zinc. It lasts. |', 11]]],
    [
      'Which tools do I bring?',
      [
        ['Bring these tools:', 14],
        ['- A smoker with pellets', 16],
        ['- A soft brush', 17],
      ],
    ],
    ['When is the swarming season?', [['It starts in May.', 2]]],
    ['Does wax melt?', [['Wax melts easily', 3]]],
  ])(
    'to "%s" keeps each quote within a bullet, row or heading, and cites its line',
    async (question, expected) => {
      const { ask } = await corpusOf({ 'hive.md': MANUAL, 'page.html': PAGE })
      const findings = await ask(question)
      expect(findings.map(({ quote, source }) => [quote, Number(source.split(' ').at(-1))])).toEqual(expected)
    },
  )

  test('prefers the kind of answer that is asked for, and knows irregular verbs', async () => {
    const { ask } = await corpusOf({
      'a.txt': 'We keep the logs in the cellar.',
      'b.txt': 'The logs are kept for 30 days.',
    })
    expect((await ask('How long do we keep the logs?'))[0].quote).toBe('The logs are kept for 30 days.')
  })

  test('to a data task gives the figure that was asked for, from each row that has it', async () => {
    const earlier = Array.from({ length: 60 }, (_, n) => `East,${1950 + n},${n},1`)
    const rows = ['region,year,revenue (EUR),staff', ...earlier, 'North,2024,1500,4', 'South,2024,900,2']
    const { ask } = await corpusOf({ 'sales.csv': rows.join('\n') })
    const figures = async (question) => (await ask(question, { kind: 'data' })).map(({ figure }) => figure)
    expect(await figures('What was the revenue in 2024?')).toEqual([
      { label: 'North: revenue', measure: 'revenue', value: 1500, unit: 'EUR', date: '2024' },
      { label: 'South: revenue', measure: 'revenue', value: 900, unit: 'EUR', date: '2024' },
    ])
    expect((await figures('How did revenue develop?')).length).toBeGreaterThan(1)
    expect(await figures('What was the revenue of West?')).toEqual([])
    expect(await figures('What was the revenue in 2031?')).toEqual([])
  })
})

describe('the sample documents', () => {
  const ask = async (name, question, kind = 'data') =>
    (await corpusOf({ [name]: await readFile(`test/fixtures/documents/${name}`) })).ask(question, { kind })

  test.each([
    [
      'stock.pdf',
      'What is the unit cost of PX-112?',
      /^Code: PX-112;.*Unit cost: \$22.50;/,
      { value: 22.5, unit: '$' },
    ],
    ['german.csv', 'Wie viele Paletten hat Dahlia?', /Dahlia; Paletten: 1.200/, { value: 1200 }],
    ['missing-price.csv', "What is Alder's price?", /Alder.*Price: n\/a/, undefined],
    [
      'years.csv',
      'What did North have in 2024?',
      /North/,
      { label: 'North', value: 135, unit: '', date: '2024' },
    ],
    [
      'merged-header.csv',
      "What was Ivy's cost in 2024?",
      /Ivy/,
      { label: 'Ivy', measure: 'Cost', value: 78, date: '2024' },
    ],
  ])('%s: %s', async (name, question, row, figure) => {
    const findings = await ask(name, question)
    expect(findings.map(({ quote }) => quote)).toEqual([expect.stringMatching(row)])
    expect(findings[0].figure).toEqual(figure && expect.objectContaining(figure))
  })

  test('stock.pdf has no PX-999, and explains its name under a heading that its contents word otherwise', async () => {
    expect(await ask('stock.pdf', 'What is the unit cost of PX-999?')).toEqual([])
    expect(quoted(await ask('stock.pdf', 'Why is Larch called Larch?', 'research'))).toBe(
      'The founders took the name from a tree outside their first office.',
    )
  })
})

test("the text after a list of definitions is not cited under the list's last term", async () => {
  const { ask } = await corpusOf({
    'a.html': '<h1>Tools</h1><dl><dt>smoker<dd>It calms the bees.</dl><p>Gloves protect the hands.',
  })
  const headingsOf = async (question) => (await ask(question))[0].surroundings.headings
  expect([await headingsOf('What calms the bees?'), await headingsOf('What protects the hands?')]).toEqual([
    'Tools > smoker',
    'Tools',
  ])
})

test('no other column stands in for an empty cell', async () => {
  const { ask } = await corpusOf({ 'a.csv': 'Supplier,Pallets,Price\nAlder,1200,\nBirch,860,39.25' })
  expect(
    (await ask('What is the price of pallets at Alder?', { kind: 'data' })).map(({ figure }) => figure),
  ).toEqual([undefined])
})

test.each([
  'How much does the heat pump from Zenith cost?',
  'How much does the heat pump 9000 cost?',
  'What did the heat pump cost in 1987?',
])('a near miss does not answer: %s', async (question) => {
  const { ask } = await corpusOf(HOUSE)
  expect(await ask('How much does the heat pump cost?')).toHaveLength(1)
  expect(await ask(question)).toEqual([])
})

test.each([
  ['a.md', '# Larch\n\nLarch makes pallets.\n\n## Why is it called Larch?\n\nThe founders liked a tree.'],
  ['a.txt', 'Larch makes pallets.\n\nWhy is it called Larch?\n\nThe founders liked a tree.'],
  [
    'a.html',
    '<dl><dt><a href="#a">1. Why is it called Larch?</a></dt><dt>2. Stock</dt></dl><h1>Larch</h1><p>Larch makes pallets.<h2>1. Why is it called Larch?</h2><p>The founders liked a tree.',
  ],
])('a question that a heading of %s asks gets the text under it', async (name, text) => {
  const [first] = await (await corpusOf({ [name]: text })).ask('Why is Larch called Larch?')
  expect(first.quote).toBe('The founders liked a tree.')
})
