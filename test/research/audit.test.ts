// `research --audit`, through the built command. The judge is a scripted test double.
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { cli } from '../support/cli.js'

const QUOTE = 'Alder did not pass the audit, and paid $4 million.'
const CLAIMS = [
  { claim: 'Alder paid $4 million.', quote: QUOTE, question: 'What did Alder pay?' },
  { claim: 'Alder paid $4 billion.', quote: QUOTE },
  { claim: 'Alder passed the audit.', quote: QUOTE, question: null },
  { claim: 'Alder paid $4 million.', quote: QUOTE, question: 'Who founded Alder?' },
]

const judge = ({ last }) =>
  JSON.stringify({
    verdicts: last
      .split('</item>')
      .slice(0, -1)
      .map((item, index) => ({
        item: index + 1,
        evidence_says: '',
        claim_adds: 'The quote says that it did not.',
        verdict: item.includes('Alder passed') ? 'Unsupported' : 'supported',
        answers: !item.includes('Who founded'),
      })),
  })
const verdictsOf = ({ claims }) => claims.map(({ verdict }) => verdict)

test('gives each claim its verdict in order, and asks the judge once, about those that the rules pass', async () => {
  const { json, write, model } = await cli(judge)
  await write('claims.json', `\uFEFF${JSON.stringify(CLAIMS, null, 2).replaceAll('\n', '\r\n')}`)
  expect(
    await json('research', '--audit', 'claims.json', '--judge-model', 'openai-compatible:strict'),
  ).toMatchObject({
    code: 0,
    judge: 'openai-compatible:strict',
    claims: [
      { verdict: 'supported' },
      { verdict: 'unsupported', reason: expect.stringMatching(/\$4 billion.*scale/) },
      { verdict: 'unsupported', reason: expect.stringContaining('says that it did not') },
      { verdict: 'unsupported', reason: expect.stringContaining('does not answer the question') },
    ],
  })
  expect(model.requests.map(({ model, last }) => [model, last.includes('billion')])).toEqual([
    ['strict', false],
  ])
})

test('with no model, calls nothing supported', async () => {
  const { json, waggle, write } = await cli([], { WAGGLE_MODEL: '' })
  await write('claims.json', JSON.stringify(CLAIMS))
  expect(verdictsOf(await json('research', '--audit', 'claims.json'))).toEqual([
    'unjudged',
    'unsupported',
    'unjudged',
    'unjudged',
  ])
  expect((await waggle('research', '--audit', 'claims.json')).stdout).toContain(
    '4 claims: 0 supported, 1 unsupported, 3 unjudged.\nWith no model, only figures and names were checked.',
  )
})

test('leaves claims unjudged when the judge is lost, and pays only for those when it is run again', async () => {
  let isDown = true
  const { json, write, model, root } = await cli((request) =>
    isDown && model.requests.length > 1 ? { status: 401 } : judge(request),
  )
  const home = { WAGGLE_HOME: join(root, 'home') }
  const other = await cli([], { ...model.env, ...home })
  await write(
    'claims.json',
    JSON.stringify(Array.from({ length: 10 }, (_, n) => ({ claim: `It is ${n}.`, quote: `It is ${n}.` }))),
  )
  const audit = () => other.json('research', '--audit', join(root, 'claims.json'))

  const first = await audit()
  expect(verdictsOf(first)).toEqual([...Array(8).fill('supported'), 'unjudged', 'unjudged'])
  expect(first.claims[9].reason).toMatch(/key/i)
  isDown = false
  expect(verdictsOf(await audit())).toEqual(Array(10).fill('supported'))
  expect(model.requests).toHaveLength(3)
  const kept = join(home.WAGGLE_HOME, 'store/audits')
  expect(existsSync(kept) ? readdirSync(kept) : []).toEqual([])
  expect((await json('research', '--audit', 'claims.json', '--max-tokens', '1')).claims[9]).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringContaining('Raise the cap'),
  })
})

test.each([
  ['{"claim": "a"}', /must be a list/],
  ['[{"claim": "a"}]', /0\.quote.*must be text/],
  ['[', /not JSON/],
])('refuses the file %s, with the cause', async (content, cause) => {
  const { waggle, write } = await cli()
  await write('claims.json', content)
  expect(await waggle('research', '--audit', 'claims.json')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(cause),
  })
})
