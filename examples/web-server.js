// node examples/web-server.js [PORT]      Needs a model. It has no login, so it listens on loopback only.
//   curl --json '{"task": "Write a haiku. Ask me what about."}' localhost:3000/runs
//   curl -N localhost:3000/runs/ID/events
//   curl --json '{"answer": "Bees"}' localhost:3000/runs/ID/answer
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { Hive, WaggleError } from 'waggle-engine'

const hive = new Hive({ agentName: 'web' })
const STATUS = { invalid_input: 400, not_found: 404, run_ended: 409, refused: 409 }

async function bodyOf(request) {
  // Another site's page cannot send this type without asking first.
  const body = request.headers['content-type'] === 'application/json' && (await json(request).catch(() => {}))
  if (!body) throw new WaggleError('Send a JSON object, as application/json.')
  return body
}

async function streamEvents(run, request, response) {
  const left = new AbortController()
  response.setHeader('content-type', 'text/event-stream').on('close', () => left.abort())
  for await (const event of run.events({ after: request.headers['last-event-id'], signal: left.signal }))
    response.write(`${event.cursor ? `id: ${event.cursor}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
}

async function route(request, response) {
  const [, id, action = ''] = /^\/runs\/([\w-]+)(\/\w+)?$/.exec(request.url) ?? []
  const asked = `${request.method} ${id ? `/runs/:id${action}` : request.url}`
  if (asked === 'POST /runs') {
    const run = await hive.start({ kind: 'agentRun', task: (await bodyOf(request)).task })
    return { id: run.id }
  }
  if (asked === 'GET /runs/:id') return hive.get(id).status()
  if (asked === 'GET /runs/:id/events') return streamEvents(hive.get(id), request, response)
  if (asked === 'POST /runs/:id/answer') return hive.get(id).answer((await bodyOf(request)).answer)
  throw new WaggleError(`There is no route ${asked}.`, { code: 'not_found' })
}

// Go on with what an earlier process of this server left unfinished. An answer carries a waiting run on.
for (const { runId, interrupted } of (await hive.list({ open: true, limit: 1000 })).runs)
  if (runId.startsWith('web-') && interrupted?.reason === 'paused') await hive.get(runId).resume()

const server = createServer(async (request, response) => {
  const reply = await route(request, response).catch((error) => {
    response.statusCode = STATUS[error.code] ?? 500
    return response.headersSent ? undefined : { error: error.message, code: error.code }
  })
  response.end(JSON.stringify(reply))
})
server.listen(Number(process.argv[2] ?? 3000), '127.0.0.1', () =>
  console.log(`Listening on http://127.0.0.1:${server.address().port}`),
)
