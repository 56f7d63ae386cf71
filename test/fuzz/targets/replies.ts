/** What a model or its server sends. */
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { withRegularChunks } from '../../../src/adapters/models/reply/chat-chunks.js'
import { readReply, type ReplyEvent } from '../../../src/adapters/models/reply/read.js'
import { constrainedReply, regularReply } from '../../../src/adapters/models/reply/rules.js'
import { withThinkTagsAsReasoning } from '../../../src/adapters/models/reply/think-tags.js'
import { callsOf, textOf } from '../../../src/domain/agent/messages.js'
import { isObject, parseJson } from '../../../src/domain/json.js'
import { readPlan } from '../../../src/domain/project/plan/index.js'
import { draftPlan } from '../../../src/domain/project/planner/draft.js'
import { planProposalSchema } from '../../../src/domain/project/planner/proposal.js'
import { briefProposalSchema, checkBrief } from '../../../src/domain/research/brief/from-model.js'
import { judgeRequest, readVerdicts } from '../../../src/domain/research/claims/judge.js'
import { proposedFindingSchema } from '../../../src/domain/research/investigation/proposal.js'
import { checkedFinding } from '../../../src/domain/research/investigation/record.js'
import { roundProposalSchema } from '../../../src/domain/research/planning/from-model.js'
import { sectionReplySchema } from '../../../src/domain/research/report/drafts.js'
import { readProposal } from '../../../src/domain/run/proposals.js'
import { isSmall, numbered, type Target } from '../target.js'
import { failureOf } from '../../../src/adapters/models/failures.js'
import { windowNamedIn } from '../../../src/domain/agent/window.js'

const TOOLS = [
  {
    name: '__shell__',
    description: '',
    parameters: {
      type: 'object',
      properties: { command: { type: 'string' }, timeout: { type: 'integer' }, paths: { type: 'array' } },
      required: ['command'],
    },
  },
]
const FINISH: ReplyEvent = {
  type: 'finish',
  finishReason: 'stop',
  usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 },
}

const CALLS = [
  '<tool_call>\n{"name": "__shell__", "arguments": {"command": "ls", "timeout": "5"}}\n</tool_call>',
  '<tool_call>\n<function=shell>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>',
  '<tool_call>shell\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>',
  '[TOOL_CALLS]shell[ARGS]{"command": "ls"}',
  '{"name": "functions.shell", "parameters": {"arguments": {"command": "ls", "paths": ["a"]}}}',
  '```json\n{"name": "shell", "arguments": "{\\"command\\": \\"ls\\"}"}\n```',
]

function streamed(text: string, size: number) {
  const events = Array.from({ length: Math.ceil(text.length / size) }, (_, at): ReplyEvent => ({
    type: 'text-delta',
    id: 'a',
    delta: text.slice(at * size, (at + 1) * size),
  }))
  return readReply(withThinkTagsAsReasoning([...events, FINISH]), () => undefined)
}

async function readText(text: string): Promise<void> {
  const raw = await streamed(text, isSmall(text) ? 3 : 20)
  const trimmed = ({ parts }: typeof raw) =>
    parts.flatMap((part) => ('text' in part && part.text.trim() ? [part.type, part.text.trim()] : []))
  if (isSmall(text))
    assert.deepEqual(trimmed(raw), trimmed(await streamed(text, text.length + 1)), 'Chunks do not matter')
  const { parts } = regularReply(raw, TOOLS)
  if (callsOf(parts).length === 0 && !text.includes('think'))
    assert.ok(textOf(parts) === textOf(raw.parts), 'An answer stays whole')
  // A reply is stored as JSON.
  JSON.stringify([parts, constrainedReply(raw, TOOLS)])
}

const chunk = (call: object) => JSON.stringify({ choices: [{ delta: { tool_calls: [call] } }] })

/** Each line is the data of one event. */
async function readChunks(text: string): Promise<void> {
  const body = `${text.replace(/^.*$/gm, 'data: $&\n')}\n`
  const packets = (body.match(/[^]{1,16000}/g) ?? []).map((packet) => Buffer.from(packet))
  const response = await withRegularChunks(() => Promise.resolve(new Response(ReadableStream.from(packets))))(
    '',
  )
  for (const event of (await response.text()).split('\n\n').slice(0, -1))
    assert.ok(isObject(parseJson(event.slice(6))))
}

const QUOTE = 'A hive needs 20 kg of honey.'
const FINDING_CONTEXT = {
  task: { id: 'r1', scope_item_id: 's1', questions: ['How much?'] },
  passages: [{ sourceId: 'a', start: 0 }],
  documents: new Map([
    ['a', { id: 'a', kind: 'file', title: 'a', location: 'a', text: QUOTE, unit: 'line', marks: [[0, 1]] }],
  ]),
} as unknown as Parameters<typeof checkedFinding>[1]

const PROPOSALS = [
  {
    overview: 'a',
    phases: [
      {
        name: 'Core',
        sessions: [
          { name: 'a', objective: 'b', verify: 'make' },
          { name: 'c', objective: 'd', depends_on: ['a'] },
        ],
      },
    ],
    notes: ['e'],
  },
  {
    goal: 'Bees',
    language: 'de',
    scope_items: [{ topic: 'Food', type: 'data', priority: 'high', questions: ['How much?'] }],
  },
  {
    passage: 1,
    quote: QUOTE,
    question: 1,
    claim: 'Two hives need 40 kg.',
    calculation: '20 + 20',
    figure: { label: 'a', value: 40 },
  },
  { verdicts: [{ item: 1, evidence_says: 'a', claim_adds: 'nothing', verdict: 'Supported', answers: true }] },
  {
    tasks: [{ scope_item_id: 's1', kind: 'data', description: 'a', search_queries: ['b'], depends_on: [1] }],
  },
  {
    sentences: [{ text: 'a', cites: ['f1'] }],
    table: { columns: ['a'], rows: [{ label: 'b', cells: [null] }] },
  },
].map((proposal) => JSON.stringify(proposal, null, 1))

function readProposals(text: string): void {
  const plan = readProposal(text, planProposalSchema).value
  const draft = plan && draftPlan(plan, readPlan(''), { goal: 'a', created: '2026-01-01' })
  if (draft?.problems.length === 0)
    assert.equal(
      readPlan(draft.text).sessions.length,
      plan?.phases.flatMap(({ sessions }) => sessions).length,
    )
  const brief = readProposal(text, briefProposalSchema).value
  if (brief) checkBrief(brief, { question: 'a', mayAsk: true })
  const finding = readProposal(text, proposedFindingSchema).value
  if (finding) checkedFinding(finding, FINDING_CONTEXT)
  const claims = [{ text: 'a', evidence: [], mustAnswer: true }]
  const [verdict] = readVerdicts(readProposal(text, judgeRequest(claims).schema).value, claims, 'judge')
  if (verdict?.supported) assert.match(text, /supported/i)
  readProposal(text, roundProposalSchema([]))
  const { value, faults } = readProposal(text, sectionReplySchema)
  assert.equal(value === undefined, faults.length > 0)
}

export const REPLY_TARGETS: Target[] = [
  {
    name: 'reply',
    samples: [
      ...CALLS,
      '<think>Let me see.</think>\n\nUse `a`, and __shell__(b).',
      'Hm.</think>\n\n{"answer": "a"}',
    ],
    grammar: fc
      .array(fc.constantFrom(...CALLS, 'Next.', '<think>a</think>', '```'), { maxLength: 4 })
      .map((pieces) => pieces.join('\n')),
    tokens: [
      '<think>',
      '</think>',
      '<tool_call>',
      '</tool_call>',
      '<function=a>',
      '<function=',
      '</function>',
      '<parameter=a>',
      '<parameter=',
      '<arg_key>',
      '</arg_key>',
      '</arg_key><arg_value>',
      '[TOOL_CALLS]',
      '<|python_tag|>',
      '```',
      '"name":',
      '__',
    ],
    run: readText,
  },
  {
    name: 'chunks',
    samples: [
      [
        chunk({ index: 0, id: 'a', function: { name: 'shell', arguments: '{"co' } }),
        chunk({ index: 0, function: { arguments: 'mmand": "ls"}' } }),
        '{"choices":null,"usage":{}}',
        '[DONE]',
      ].join('\n'),
      chunk({ id: 'a', function: { name: 'shell', arguments: { command: 'ls' } } }),
      '{"choices":[{"message":{"content":"a"},"finish_reason":""}],"error":"b"}',
    ],
    tokens: ['"index":1,', '"id":"b",', '[DONE]', 'null'],
    shapes: {
      calls: (chars) => numbered(chars, (index) => chunk({ index, function: { name: 'a' } }), '\n'),
      pieces: (chars) =>
        numbered(
          chars,
          (n) => chunk({ function: { name: 'a', arguments: n > 1 ? 'abc '.repeat(20) : '{"a":"' } }),
          '\n',
        ),
    },
    // Node's streams are slow enough over tiny events to reach the cap in linear time.
    maxChars: 400_000,
    run: readChunks,
  },
  {
    name: 'provider-error',
    samples: [
      '{"error": {"message": "The maximum context length is 8,192 tokens", "retryDelay": "2.5s"}}',
      '<h1>Bad Gateway</h1>',
    ],
    tokens: ['input token count', 'reached your', 'context ', 'maximum ', ' tokens', 'not support '],
    run(responseBody) {
      assert.ok(
        failureOf({ message: '', statusCode: 500, responseBody }, 'model', undefined, {}).message.length <
          1000,
      )
      windowNamedIn(responseBody)
    },
  },
  {
    name: 'proposal',
    samples: [...PROPOSALS, `<think>{"a": 1}</think> Here {it} is:\n\`\`\`json\n${PROPOSALS[0]}\n\`\`\``],
    tokens: ['{}', '{a}', '\\"', '<think>', '"a",', '## Phase 9\\n', '```', '<!--', '| a | b |'],
    shapes: {
      sessions: (chars) =>
        `{"phases":[{"name":"a","sessions":[${numbered(chars, (n) => `{"name":"s${n}","objective":"a","depends_on":["s${n - 1}"]}`, ',')}]}]}`,
      oneName: (chars) =>
        `{"phases":[${numbered(chars, () => '{"name":"a","sessions":[{"name":"s","depends_on":["s"]}]}', ',')}]}`,
    },
    run: readProposals,
  },
]
