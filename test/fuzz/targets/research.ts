/** Research's briefs, queries and claims. */
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { briefFromQuestion, reviseByRule } from '../../../src/domain/research/brief/from-rules.js'
import { readBrief, type Brief } from '../../../src/domain/research/brief/index.js'
import { briefMarkdown, readBriefMarkdown } from '../../../src/domain/research/brief/markdown.js'
import { judgeRequest } from '../../../src/domain/research/claims/judge.js'
import { ruleProblem } from '../../../src/domain/research/claims/rules.js'
import { constantProblem, dataIn, namesIn } from '../../../src/domain/research/claims/sql.js'
import { findQuote } from '../../../src/domain/research/evidence/quotes.js'
import { readsAlike, type Target } from '../target.js'

const BRIEF_JSON = JSON.stringify(
  {
    goal: 'How do bees winter?',
    language: 'en',
    preferences: { depth: 'standard' },
    constraints: { regions: ['Norway'] },
    scope_items: [
      { id: 's1', topic: 'Food', type: 'data', priority: 'high', questions: ['How much honey?', 'When?'] },
      { topic: 'Heat' },
    ],
  },
  null,
  1,
)
const BRIEF = readBrief(BRIEF_JSON)

const flat = (text: string) => text.replace(/\s+/g, ' ')
const itemsOf = ({ scope_items }: Brief) =>
  scope_items.map(({ topic, type, priority, questions }) => [
    flat(topic),
    type,
    priority,
    new Set(questions.map(flat)),
  ])

const expressions = fc.letrec<{ value: string }>((tie) => ({
  value: fc.oneof(
    fc.constantFrom('kilos', '"a b"', '1', "'it''s'", 'count(*)'),
    fc.tuple(tie('value'), tie('value')).map(([one, other]) => `round(${one} + ${other}, 2)`),
    tie('value').map((value) => `(SELECT ${value} FROM t)`),
  ),
})).value

export const RESEARCH_TARGETS: Target[] = [
  {
    name: 'research-brief',
    samples: [BRIEF_JSON],
    tokens: ['{"topic": "a"},', '"a",', '## ', 's1', 'Type: data', 'HIGH', 's1: a'],
    async run(text) {
      const brief = readBrief(text)
      await readsAlike(text, readBrief)
      assert.deepEqual(itemsOf(readBrief(JSON.stringify(brief))), itemsOf(brief))
      assert.deepEqual(itemsOf(readBriefMarkdown(briefMarkdown(brief, 'standard'), brief)), itemsOf(brief))
    },
  },
  {
    name: 'research-brief-edit',
    samples: [briefMarkdown(BRIEF, 'standard')],
    tokens: ['## ', '## a\n', '- a\n', '1. ', 'Type: ', '. Priority: ', 'Depth: ', 'Language: '],
    maxChars: 100_000,
    async run(text) {
      readBriefMarkdown(text, BRIEF)
      await readsAlike(text, (each) => readBriefMarkdown(each, BRIEF))
    },
  },
  {
    name: 'research-question',
    samples: ['Tell me:\n- How much honey do bees need?\n2. What about heat? drop s2\n蜂は？'],
    tokens: ['? ', '？', '\n- ', 'drop ', 'drop s1\n'],
    maxChars: 100_000,
    run: (text) => [reviseByRule(BRIEF, text), briefFromQuestion(text)],
  },
  {
    name: 'query',
    samples: ["SELECT site, round(sum(kilos), 1) AS total FROM t -- a\nWHERE a = 'b' /* c */ GROUP BY 1"],
    grammar: expressions.map((value) => `SELECT ${value} FROM t`),
    tokens: ['select ', ' from ', "''", '/*', '--', ' as ', 'round(', '1e'],
    maxChars: 4000,
    run: (query) => [
      constantProblem(query),
      namesIn(query),
      dataIn({ quote: 'site: North; total: 1', query }),
    ],
  },
  {
    name: 'claim',
    samples: [
      'Alder Farms raised $1.2 million on 5.3.2024, down 3 % from twenty-one thousand kg per day in v3.11.',
      '(1200 - 3) * 41.5; 2 / 4',
    ],
    tokens: [
      '1,000 ',
      'million ',
      'twenty ',
      'Alder ',
      'A. ',
      ' per ',
      '٣',
      '万',
      'a.bc',
      'aB',
      '<quote',
      '1.2.3 ',
    ],
    maxChars: 20_000,
    run(text) {
      const claim = { text, evidence: [{ quote: text }], mustAnswer: false }
      ruleProblem(claim)
      ruleProblem({ ...claim, text: 'It is 3.', calculation: text })
      assert.equal(
        judgeRequest([claim]).prompt.split('</quote>').length,
        text ? 2 : 1,
        'A quote cannot end its tag',
      )
      findQuote(`Before. ${text} After.`, text)
    },
  },
]
