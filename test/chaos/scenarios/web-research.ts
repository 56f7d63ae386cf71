// Research whose tasks search a loopback web, follow a link and query a table.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { findingsFor, json, record, scriptedResearcher, use } from '../../support/research-model.js'
import type { Reply, Seen } from '../../support/scripted-model/index.js'
import { openingOf } from '../agent-script.js'
import { during, type Scenario } from '../scenario.js'
import { researchTurn } from './research.js'

const PAGES: Record<string, string> = {
  '/': 'How much herring was landed is in <a href="/report">the report</a>.',
  '/report': 'The boats landed 350 tonnes of herring.',
  '/tides': 'The tide rises four metres in spring.',
}

/** Each topic's question, the words of its answer, and the call that finds those. */
const TOPICS: Record<string, [string, string, (origin: string) => Reply]> = {
  herring: [
    'How much herring was landed?',
    '350 tonnes',
    (origin) => use('open', { source: `${origin}/report` }),
  ],
  tide: ['How far does the tide rise?', 'four metres', () => use('search_web', { query: 'tide' })],
  boats: [
    'Which boat is the longest?',
    'Petrel',
    () => use('query', { sql: 'SELECT boat, metres FROM boats ORDER BY metres DESC LIMIT 1' }),
  ],
}
const CUES = Object.fromEntries(Object.values(TOPICS).map(([question, cue]) => [question, cue]))

function researcher(origin: string) {
  const scope_items = Object.entries(TOPICS).map(([topic, [question]]) => ({
    topic,
    type: 'research',
    priority: 'medium',
    questions: [question],
  }))
  function task(request: Seen) {
    const [, , look] = Object.values(TOPICS).find(([question]) => openingOf(request).includes(question))!
    return [look(origin), record(findingsFor(request, CUES).at(-1)!), 'That is all.'][request.turn]
  }
  return scriptedResearcher(CUES, { brief: () => json({ goal: 'Describe the harbour', scope_items }), task })
}

export const webResearch: Scenario = {
  name: 'webResearch',
  files: { 'boats.csv': 'boat,metres\nGannet,12\nPetrel,31\nTern,9\n' },
  makes: ['out/output/report.md'],
  runs: [{ start: ['research', 'What of the harbour?', '--search', 'searxng', '--out', 'out'] }],
  areas: {
    tools: during('callTool'),
    'web sources': ({ point, steps }) =>
      /^__(open|search_web)__$/.test(point.subject) || steps.some((step) => /^(fetch|search)/.test(step)),
  },
  async script({ root, complain }) {
    const shown = new Set<string>()
    const web = createServer(({ url = '' }, response) => {
      if (shown.has(url)) complain('askedAgain', `${url}: a model had been shown it`)
      const results = url.includes('tide') ? [{ url: `${origin}/tides` }] : []
      if (url.startsWith('/search')) response.end(json({ results }))
      else response.writeHead(url in PAGES ? 200 : 404, { 'content-type': 'text/html' }).end(PAGES[url])
    })
    await once(web.listen(0, '127.0.0.1'), 'listening')
    const origin = `http://127.0.0.1:${(web.address() as AddressInfo).port}`
    const reply = researcher(origin)
    return {
      env: { SEARXNG_URL: origin },
      flags: ['--sources', `${origin}/`, '--sources', 'boats.csv'],
      turn(request) {
        for (const [url, text] of Object.entries(PAGES))
          if (request.body.includes(text.slice(0, 30))) shown.add(url)
        return researchTurn(root, request, reply(request))
      },
      close: () => web.close().closeAllConnections(),
    }
  },
}
