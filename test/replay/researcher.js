// A test double that answers each kind of research prompt.
import { answering, EGGS, HOW_LONG, HOW_MANY, WEEKS } from './setup.js'

export const QUEENS = { topic: 'queen eggs', type: 'research', priority: 'high', questions: [HOW_MANY] }
const WORKERS = { topic: 'worker bees', type: 'research', priority: 'high', questions: [HOW_LONG] }

const cited = (text) => ({
  sentences: [...text.matchAll(/^\{"id":.+$/gm)]
    .map(([line]) => JSON.parse(line))
    .map(({ id, quote }) => ({ text: quote, cites: [id] })),
})

function findingsIn(text) {
  const quote = text.includes(`1. ${HOW_MANY}`) ? EGGS : WEEKS
  const passages = [...text.matchAll(/<passage number="(\d+)".*>\n([^]*?)\n<\/passage>/g)]
  const findings = passages
    .filter(([, , passage]) => passage.includes(quote))
    .map(([, number]) => ({ passage: Number(number), question: 1, quote, claim: quote }))
  return { findings }
}

/** The reply to each kind of prompt, by the words that it starts with. */
export const REPLIES = {
  // The report has no built-in labels in Esperanto.
  'You turn a research question': (text) =>
    text.includes('has clarified')
      ? { goal: 'Bees', language: 'eo', scope_items: [QUEENS] }
      : { goal: 'Bees', scope_items: [], ambiguous: true, ask_user: 'Which bees?' },
  'You revise a research brief': () => ({ goal: 'Honey bees', scope_items: [{ id: 's1', ...QUEENS }] }),
  'The user wants more': () => ({ changes: [{ scope_item_id: 'new', ...WORKERS }] }),
  'You plan research tasks': (text) => ({
    tasks: [...text.matchAll(/^(\w+): (.+) \(type /gm)].map(([, scope_item_id, topic]) => ({
      scope_item_id,
      kind: 'research',
      description: topic,
      search_queries: [topic],
    })),
  }),
  'You research questions': (text, turn) => (turn === 0 ? ['__record__', findingsIn(text)] : 'That is all.'),
  'You list the findings': findingsIn,
  'You judge claims': (text) => ({
    verdicts: [...text.matchAll(/<item number="(\d+)"/g)].map(([, item]) => ({
      item: Number(item),
      evidence_says: '',
      claim_adds: '',
      verdict: 'supported',
      answers: true,
    })),
  }),
  'You write one section': cited,
  'You write the summary': cited,
  'You translate the labels': (text) => JSON.parse(/^\{.+$/m.exec(text)[0]),
}

export const researcher = (changed = {}) =>
  answering(async (text, turn) => {
    const [, replyTo] = Object.entries({ ...REPLIES, ...changed }).find(([start]) => text.startsWith(start))
    const reply = await replyTo(text, turn)
    return typeof reply === 'string' || Array.isArray(reply) ? reply : JSON.stringify(reply)
  }, 100)
