// Recorded research in the web, an API and a database, with no model and with a scripted one.
import { join } from 'node:path'
import sqlite from 'node-sqlite3-wasm'
import { QUEENS, researcher } from './researcher.js'
import { approve, HOW_LONG, HOW_MANY, refusal, reviseOnce } from './setup.js'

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
      // The cap allows the plan and the task's first turn, so the task is cut short.
      (id) =>
        online({ llm: researcher(), maxTokens: 150 }).research(
          { brief: { goal: 'Bees', scope_items: [QUEENS] } },
          { ...study(id, database(id)), onPlan: approve },
        ),
    ],
    'model-without-tools': [
      'complete',
      (id) =>
        online({ llm: researcher({ 'You research questions': () => 'Queens lay many eggs.' }) }).research(
          { brief: { goal: 'Bees', scope_items: [QUEENS] } },
          study(id),
        ),
    ],
    'model-judged-later': [
      'complete',
      async (id) => {
        const options = study(id)
        const llm = researcher({ 'You judge claims': () => refusal(400) })
        await online({ llm }).research(
          { brief: { goal: 'Bees', scope_items: [QUEENS] } },
          { ...options, id: `${id}-first` },
        )
        return online({ llm: researcher() }).continueResearch(options.out, undefined, { id })
      },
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
