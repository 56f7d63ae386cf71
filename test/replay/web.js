// A test double of the web, on loopback: a SearXNG, the pages that it finds, and a JSON API.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { EGGS, WEEKS } from './setup.js'

const PAGES = { '/': 'Welcome to the apiary.', '/queens': EGGS, '/workers': WEEKS }

export async function serveWeb() {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin)
    const send = (type, body) => response.writeHead(200, { 'content-type': type }).end(body)
    const json = (value) => send('application/json', JSON.stringify(value))
    // The page that is gone leaves a gap in the research.
    const found = /queen/.test(searchParams.get('q')) ? ['/queens', '/gone'] : ['/workers']
    if (pathname === '/search') json({ results: found.map((path) => ({ url: origin + path })) })
    else if (pathname === '/api') json([{ hive: 'North', frames: 12 }])
    else if (PAGES[pathname])
      send('text/html', `<!doctype html><title>Bees</title><main><p>${PAGES[pathname]}</p></main>`)
    else response.writeHead(404).end()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  return { origin, close: () => server.close().closeAllConnections() }
}
