// A deep_dive run of four rounds, from the command's start to its exit, against its longest chain of model calls.
import { setTimeout as sleep } from 'node:timers/promises'
import { atMost, elapsed, sum } from '../figures.js'
import { withWireModel } from '../wire-model.js'

const [CALL_MS, ROUNDS, TASKS_PER_TOPIC] = [1000, 4, 4]
const TOPICS = ['bridge', 'tunnel', 'ferry', 'tram', 'canal']
const TRAITS = ['length', 'cost', 'age', 'traffic']

const brief = {
  goal: 'Describe the ways across the strait',
  preferences: { depth: 'deep_dive' },
  scope_items: TOPICS.map((topic) => ({
    topic,
    priority: 'high',
    questions: TRAITS.map((trait) => `What is the ${trait} of the ${topic}?`),
  })),
}

const factOn = (topic, trait) =>
  `The ${trait} of the ${topic} is given as ${topic.length * trait.length} units.`
const remarksOn = (topic, trait) =>
  Array.from(
    { length: 30 },
    (_, n) => `Note ${n} on the ${trait} of the ${topic}: ${'surveyors differ. '.repeat(30)}`,
  )
const sources = TOPICS.flatMap((topic) =>
  TRAITS.map((trait) => [
    `sources/${topic}-${trait}.md`,
    [factOn(topic, trait), ...remarksOn(topic, trait)].join('\n\n'),
  ]),
)

/** A test double that finds one more trait in each round, so that all rounds are needed. */
function researcher(callMs) {
  // The calls of each stage, by the chain that they are in. Stages follow each other, and chains need not.
  const stages = new Map()
  const count = (stage, chain) => {
    const chains = stages.get(stage) ?? stages.set(stage, new Map()).get(stage)
    chains.set(chain, (chains.get(chain) ?? 0) + 1)
  }
  let [round, judged] = [0, 0]

  function plan(prompt) {
    count(`plan ${++round}`)
    const tasks = [...prompt.matchAll(/^(\w+): (\w+) \(type/gm)].flatMap(([, scope_item_id, topic]) =>
      Array.from({ length: TASKS_PER_TOPIC }, (_, n) => ({
        scope_item_id,
        kind: 'research',
        description: `Study ${topic} angle${round}${n}`,
        search_queries: [`${topic} ${TRAITS[round - 1]} angle${round}${n}`],
      })),
    )
    return { tasks }
  }

  function investigate(prompt, later) {
    const [task, topic] = /^Task: Study (\w+).*/m.exec(prompt)
    count(`tasks ${round}`, task)
    if (later.length > 0) return 'That is all.'
    const quote = factOn(topic, TRAITS[round - 1])
    const question = Number(new RegExp(`^(\\d+)\\. What is the ${TRAITS[round - 1]}`, 'm').exec(prompt)?.[1])
    return ['__record__', { findings: [{ passage: 1, quote, question, claim: quote }] }]
  }

  function judge(prompt) {
    count(`judge ${round}`, ++judged)
    const items = [...prompt.matchAll(/<item number="(\d+)"/g)]
    return {
      verdicts: items.map(([, item]) => ({
        item: Number(item),
        evidence_says: '',
        claim_adds: '',
        verdict: 'supported',
        answers: true,
      })),
    }
  }

  function write(prompt, stage) {
    count(stage, prompt)
    const findings = [...prompt.matchAll(/^\{"id":.+$/gm)].map(([line]) => JSON.parse(line))
    return { sentences: findings.slice(0, 4).map(({ id, quote }) => ({ text: quote, cites: [id] })) }
  }

  const jobs = {
    'You plan research': plan,
    'You research questions': investigate,
    'You judge claims': judge,
    'You write one section': (prompt) => write(prompt, 'sections'),
    'You write the summary': (prompt) => write(prompt, 'summary'),
  }
  return {
    async answer({ messages: [system, ...rest] }) {
      const [, job] = Object.entries(jobs).find(([opening]) => system.content.startsWith(opening))
      const { content } = rest[0]
      const prompt = typeof content === 'string' ? content : content.map(({ text }) => text).join('\n')
      const reply = job(prompt, rest.slice(1))
      return sleep(callMs, typeof reply === 'string' || Array.isArray(reply) ? reply : JSON.stringify(reply))
    },
    tally: () => ({
      rounds: round,
      calls: sum([...stages.values()].flatMap((chains) => [...chains.values()])),
      longestChain: sum([...stages.values()].map((chains) => Math.max(...chains.values()))),
    }),
  }
}

async function measure({ waggle, newFolder }, callMs) {
  const cwd = await newFolder({ 'brief.json': JSON.stringify(brief), ...Object.fromEntries(sources) })
  const { answer, tally } = researcher(callMs)
  const words = ['research', '--brief', 'brief.json', '--sources', 'sources', '--out', 'out', '--yes']
  const ms = await withWireModel(answer, (env) => elapsed(() => waggle(words, { cwd, env })))
  return { ms, ...tally() }
}

export default async function research(lab) {
  // A command's first use after a build fills the code cache.
  await measure(lab, 0)
  const { ms, rounds, calls, longestChain } = await measure(lab, CALL_MS)
  if (rounds !== ROUNDS) throw new Error(`The research took ${rounds} rounds, not ${ROUNDS}.`)
  console.log(
    `${(ms / 1000).toFixed(1)} s for ${calls} calls, of which ${longestChain} must follow each other\n`,
  )
  return [atMost('deep_dive research, against its critical path', ms / (longestChain * CALL_MS), 1.3)]
}
