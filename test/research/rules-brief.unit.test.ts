import { readFileSync } from 'node:fs'
import { estimateTokens } from '../../src/domain/agent/request.js'
import { jsonSchemaOf } from '../../src/domain/agent/tools/tool.js'
import { briefMarkdown, readBriefMarkdown } from '../../src/domain/research/brief/markdown.js'
import { parseBrief, readBrief } from '../../src/domain/research/brief/index.js'
import { continuationProblems, continueBrief } from '../../src/domain/research/brief/continuation.js'
import { detectLanguage } from '../../src/domain/research/language.js'
import {
  briefPrompt,
  continuationPrompt,
  planPrompt,
  revisionPrompt,
} from '../../src/domain/research/planning/prompts.js'
import { checkBrief, checkRevision } from '../../src/domain/research/brief/from-model.js'
import {
  briefFromQuestion,
  reviseByRule,
  splitQuestions,
} from '../../src/domain/research/brief/from-rules.js'
import { depthOf, flaggedItems } from '../../src/domain/research/brief/scope.js'
import { sourceConfigSchema } from '../../src/domain/research/sources.js'

const file = (name) => readFileSync(new URL(`../fixtures/briefs/${name}.json`, import.meta.url), 'utf8')
const standard = readBrief(file('standard'))
const ids = (items) => items.map(({ id }) => id)
const minimal = (more) => ({ goal: 'Pick a boiler', scope_items: [{ topic: 'Costs' }], ...more })
const times = (length, make) => Array.from({ length }, (_, index) => make(index))

describe('reading a brief', () => {
  test('a BOM and CRLF change nothing, and a clean brief is read as it stands', () => {
    expect(readBrief(`\uFEFF${file('standard').replaceAll('\n', '\r\n')}`)).toEqual(
      JSON.parse(file('standard')),
    )
  })

  test('only the goal and the topics are required, and unknown fields are kept', () => {
    const brief = parseBrief({
      goal: 'Was kostet eine Wärmepumpe?',
      owner: 'estates',
      preferences: { tone: 'dry', depth: null },
      scope_items: [
        { topic: 'Kosten', note: 1 },
        { id: 's1', topic: 'Lärm', type: 'DATA', priority: 'High ', questions: 'Wie laut?' },
      ],
    })
    expect(brief).toEqual({
      goal: 'Was kostet eine Wärmepumpe?',
      language: 'de',
      owner: 'estates',
      preferences: { tone: 'dry' },
      scope_items: [
        { id: 's2', topic: 'Kosten', type: 'research', priority: 'medium', questions: ['Kosten'], note: 1 },
        { id: 's1', topic: 'Lärm', type: 'data', priority: 'high', questions: ['Wie laut?'] },
      ],
    })
    expect(parseBrief(brief)).toEqual(brief)
  })

  test.each(['Deep Dive', 'deep-dive', 'DEEP_DIVE'])('%s is deep_dive', (depth) => {
    expect(depthOf(parseBrief(minimal({ preferences: { depth } })))).toBe('deep_dive')
  })

  test('depth comes from the brief, else the session, else is standard', () => {
    const [bare, session] = [parseBrief(minimal({})), { preferences: { depth: 'executive' } }]
    expect([depthOf(standard, session), depthOf(bare, session), depthOf(bare)]).toEqual([
      'standard',
      'executive',
      'standard',
    ])
  })

  test.each([
    ['Japanese', 'ja'],
    ['Deutsch', 'de'],
    ['PT_BR', 'pt-BR'],
    ['Klingon', 'Klingon'],
  ])('the language %s is %s', (language, code) => {
    expect(parseBrief(minimal({ language })).language).toBe(code)
  })

  test.each([
    [
      /preferences\.depth: "deepest" is not one of executive, standard/,
      { preferences: { depth: 'deepest' } },
    ],
    [
      /scope_items\.1\.id: "S1" is repeated/,
      {
        scope_items: [
          { id: 's1', topic: 'a' },
          { id: 'S1', topic: 'b' },
        ],
      },
    ],
    [/scope_items: must hold at least one/, { scope_items: [] }],
    [/scope_items: must be a list/, { scope_items: undefined }],
    [/scope_items\.0\.topic: must not be empty/, { scope_items: [{ topic: ' ' }] }],
    [/goal: is required/, { goal: undefined }],
    [
      /^Invalid brief: scope_items: must hold at most 100 items; split the research$/,
      { scope_items: times(50_000, () => ({})) },
    ],
    [/questions: must hold at most 100/, { scope_items: [{ topic: 'a', questions: times(101, String) }] }],
    [/over 400 kB/, { notes: 'x'.repeat(400_000) }],
  ])('refuses with %s', (message, fields) => {
    expect(() => parseBrief(minimal(fields))).toThrow(message)
  })

  test('broken JSON is named on one line', () => {
    expect(() => readBrief('{\n"goal": ,\n}', 'my.json')).toThrow(/^Invalid my\.json: it is not JSON .*$/)
  })
})

describe('a brief from a bare question', () => {
  test.each([
    ['What does it cost? How loud is it?', ['What does it cost?', 'How loud is it?']],
    ['費用はいくらですか？騒音はどうですか？', ['費用はいくらですか？', '騒音はどうですか？']],
    ['Find out:\r\n- running costs\r\n2. noise', ['running costs', 'noise']],
    ['What does the ? in a?.b or /x?y=1 do?', ['What does the ? in a?.b or /x?y=1 do?']],
  ])('%j', (text, questions) => {
    expect(splitQuestions(text)).toEqual(questions)
    expect(briefFromQuestion(text).scope_items.map((item) => item.questions)).toEqual(
      questions.map((one) => [one]),
    )
  })

  test('a question for figures gets data tasks too', () => {
    expect(briefFromQuestion('How much is it? Why buy it?').scope_items.map(({ type }) => type)).toEqual([
      'both',
      'research',
    ])
  })

  test.each([
    ['en', 'What does 改善 mean?'],
    ['en', 'heat pumps'],
    ['de', 'Wie funktioniert eine Wärmepumpe?'],
    ['fr', 'Combien coûte une pompe à chaleur ?'],
    ['es', '¿Cuánto cuesta una bomba de calor?'],
    ['ja', 'Temporalのワークフローとは何ですか'],
    ['zh', '热泵的成本是多少？'],
    ['ru', 'Сколько стоит тепловой насос?'],
  ])('is in %s: %s', (language, text) => {
    expect(detectLanguage(text)).toBe(language)
  })
})

describe('a continuation', () => {
  test('updates the item that the context names, with the context as a question', () => {
    const [item, ...others] = flaggedItems(continueBrief(standard, 'Which grants lower the cost?'))
    expect(others).toEqual([])
    expect(item).toMatchObject({ id: 's2', updated_in_continuation: true })
    expect(item.questions).toEqual([...standard.scope_items[1].questions, 'Which grants lower the cost?'])
  })

  test('adds an item when the context shares only the words of the goal', () => {
    const context = 'How noisy are ground-source heat pumps?'
    expect(flaggedItems(continueBrief(standard, context))).toMatchObject([
      { id: 's4', added_in_continuation: true, questions: [context] },
    ])
  })

  test('clears the flags of the last one', () => {
    expect(
      ids(flaggedItems(continueBrief(readBrief(file('continuation')), 'Look into planning permission'))),
    ).toEqual(['s5'])
  })

  test('takes the changes that a model proposes, and falls back on the rules when they add nothing', () => {
    const change = (scope_item_id, ...questions) => ({
      scope_item_id,
      topic: 'Noise',
      type: 'data',
      questions,
    })
    const good = { changes: [change('S3', 'Did neighbours complain?'), change('new', 'How loud is it?')] }
    expect(continuationProblems(good, standard)).toEqual([])
    expect(ids(flaggedItems(continueBrief(standard, 'noise', good)))).toEqual(['s3', 's4'])

    const idle = { changes: [change('s2', 'What are the yearly running costs?'), change('new', ' ')] }
    expect(continuationProblems(idle, standard)).toHaveLength(1)
    expect(flaggedItems(continueBrief(standard, 'noise', idle))).toMatchObject([
      { id: 's4', questions: ['noise'] },
    ])
  })
})

describe('review', () => {
  test('the Markdown reads back as the brief, with the edits made to it', () => {
    const markdown = briefMarkdown(standard, 'standard')
    expect(readBriefMarkdown(markdown, standard)).toEqual(standard)
    const edited = `${markdown.replace('Depth: standard', 'Depth: Deep Dive').replace('Priority: low', 'Priority: high')}\n## Noise\n* How loud is it?\n`
    expect(readBriefMarkdown(edited.replaceAll('\n', '\r\n'), standard)).toMatchObject({
      preferences: { depth: 'deep_dive', audience: 'committee' },
      scope_items: [
        { id: 's1' },
        { id: 's2' },
        { priority: 'high' },
        { id: 's4', topic: 'Noise', questions: ['How loud is it?'] },
      ],
    })
  })

  test('with no model, notes drop items and add questions', () => {
    expect(ids(reviseByRule(standard, 'Drop s1\nHow loud is it?').scope_items)).toEqual(['s2', 's3', 's4'])
  })

  test("a model's revision keeps ids and the fields that it was not shown", () => {
    const item = { type: 'data', priority: 'low', questions: ['How much?'] }
    const { value } = checkRevision(
      {
        goal: 'Decide',
        scope_items: [
          { ...item, topic: 'Costs' },
          { ...item, id: 's2', topic: 'Noise' },
        ],
      },
      standard,
    )
    expect(value).toMatchObject({
      constraints: standard.constraints,
      scope_items: [
        { id: 's2', topic: 'Costs' },
        { id: 's3', topic: 'Noise' },
      ],
    })
  })
})

describe("a model's brief", () => {
  const item = { topic: '費用', type: 'data', priority: 'high', questions: times(20, String) }
  const proposal = {
    goal: '決める',
    language: 'en',
    scope_items: times(30, () => item),
    ask_user: 'Which pump?',
  }
  const question = 'ヒートポンプの費用は？'

  test('is capped, and is in the language of the question', () => {
    const { brief } = checkBrief(proposal, { question, mayAsk: true }).value
    expect([brief.language, brief.scope_items.length, brief.scope_items[0].questions.length]).toEqual([
      'ja',
      8,
      6,
    ])
  })

  test('may ask instead, until it has been answered', () => {
    const asking = { ...proposal, scope_items: [], ambiguous: true, options: ['Air', 'Ground'] }
    expect(checkBrief(asking, { question, mayAsk: true }).value).toEqual({
      ask: [{ question: 'Which pump?', options: ['Air', 'Ground'] }],
    })
    expect(checkBrief(asking, { question, mayAsk: false })).toEqual({
      faults: [expect.stringContaining('scope_items')],
    })
  })

  test('every prompt fits its budget, and every schema lists its choices', () => {
    const long = '熱'.repeat(1900)
    const brief = parseBrief({
      goal: long,
      scope_items: times(20, () => ({ topic: long, questions: [long] })),
    })
    const proposals = [
      briefPrompt({ question: long.repeat(9), answered: long, mayAsk: true }, 2400),
      continuationPrompt({ brief, context: long.repeat(9) }, 2400),
      planPrompt({ brief, depth: 'deep_dive', round: 1, sources: sourceConfigSchema.parse({}) }, 2400),
      revisionPrompt({ brief: standard, notes: long }, 2400),
    ]
    for (const { system, prompt, schema } of proposals) {
      expect(estimateTokens(system + prompt)).toBeLessThanOrEqual(2400)
      expect(JSON.stringify(jsonSchemaOf(schema))).toContain('"enum":["overview","data","research"')
    }
    expect(revisionPrompt({ brief, notes: 'Shorter' }, 2400)).toBeUndefined()
  })
})
