// Recorded research in the web, an API and a database, with no model and with a scripted one.
import { join } from 'node:path'
import sqlite from 'node-sqlite3-wasm'
import { answering, approve, EGGS, HOW_LONG, HOW_MANY, reviseOnce, WEEKS } from './setup.js'

const QUEENS = { topic: 'queen eggs', type: 'research', priority: 'high', questions: [HOW_MANY] }
const WORKERS = { topic: 'worker bees', type: 'research', priority: 'high', questions: [HOW_LONG] }

const cited = (text) => ({
  sentences: [...text.matchAll(/^\{"id":.+$/gm)]
    .map(([line]) => JSON.parse(line))
    .map(({ id, quote }) => ({ text: quote, cites: [id] })),
})

/** The reply to each kind of prompt, by the words that it starts with. */
const REPLIES = {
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
  'You write one read-only SQL': (text) => ({
    sql: `SELECT ${text.includes('no such column') ? 'kilos' : 'weight'} FROM honey`,
  }),
  'You find evidence': (text) => {
    const quote = text.includes(HOW_MANY) ? EGGS : WEEKS
    const passages = [...text.matchAll(/<passage number="(\d+)".*>\n([^]*?)\n<\/passage>/g)]
    const findings = passages
      .filter(([, , passage]) => passage.includes(quote))
      .map(([, number]) => ({ passage: Number(number), question: 1, quote, claim: quote }))
    return { findings }
  },
  'You write one section': cited,
  'You write the summary': cited,
  'You translate the labels': (text) => JSON.parse(/^\{.+$/m.exec(text)[0]),
}

const researcher = () =>
  answering((text) => {
    const [, reply] = Object.entries(REPLIES).find(([opening]) => text.startsWith(opening))
    return JSON.stringify(reply(text))
  }, 100)

export function researchRuns({ root, env, hive, at }, origin) {
  const online = (config) => hive(undefined, { env: { ...env, SEARXNG_URL: origin }, ...config })
  // Search results on loopback are fetched only from a site that is named as a source.
  const study = (id, ...sources) => ({
    id,
    out: join(root, id),
    depth: 'executive',
    search: 'searxng',
    sources: [`${origin}/`, ...sources],
  })
  function database(id) {
    const path = join(at(id, 'databases').workspace.root, `${id}.db`)
    const honey = new sqlite.Database(path)
    honey.exec('CREATE TABLE honey (year, kilos); INSERT INTO honey VALUES (2021, 35)')
    honey.close()
    return path
  }

  return {
    'web-finished': [
      'complete',
      (id) =>
        online().research(HOW_MANY, {
          ...study(id, `api:${origin}/api?q={query}`, database(id)),
          onPlan: reviseOnce(HOW_LONG),
        }),
    ],
    'web-planned': [
      'complete',
      async (id) => {
        const options = { ...study(id), planOnly: true }
        await online().research(HOW_MANY, options)
        await online().continueResearch(options.out, HOW_LONG)
        await online().review(id, approve())
        return online().resume(id)
      },
    ],
    'model-asking': ['needs_input', (id) => online({ llm: researcher() }).research('Bees?', study(id))],
    'model-over-budget': [
      'interrupted',
      // The cap allows the plan and the first query, so the task is cut short.
      (id) =>
        online({ llm: researcher(), maxTokens: 240 }).research(
          { brief: { goal: 'Bees', scope_items: [QUEENS] } },
          { ...study(id, database(id)), onPlan: approve },
        ),
    ],
    'model-finished': [
      'complete',
      async (id) => {
        const [agent, options] = [online({ llm: researcher() }), study(id, database(id))]
        await agent.research('Bees?', options)
        await agent.continueResearch(options.out, 'And the workers?')
        await agent.answer(id, 'Honey bees')
        return agent.resume(id, { onPlan: reviseOnce('Say honey bees') })
      },
    ],
  }
}
