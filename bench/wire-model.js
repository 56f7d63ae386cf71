// A test double behind a loopback port, in the OpenAI chat format.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

function chunksOf(reply) {
  const isText = typeof reply === 'string'
  const call = () => ({ name: reply[0], arguments: JSON.stringify(reply[1]) })
  const delta = isText ? { content: reply } : { tool_calls: [{ index: 0, id: 'call', function: call() }] }
  return [{ delta }, { delta: {}, finish_reason: isText ? 'stop' : 'tool_calls' }]
}

/** `answer` takes a request's body, and gives a text, or `[tool, input]` for a call. */
export async function withWireModel(answer, work) {
  const server = createServer(async (request, response) => {
    // Waggle first asks a self-hosted server how it serves its model.
    if (request.method !== 'POST') return void response.writeHead(404).end()
    const chunks = chunksOf(await answer(await json(request)))
    const events = [...chunks.map((choice) => JSON.stringify({ choices: [choice] })), '[DONE]']
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(events.map((event) => `data: ${event}\n\n`).join(''))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const WAGGLE_BASE_URL = `http://127.0.0.1:${server.address().port}/v1`
  try {
    return await work({ WAGGLE_MODEL: 'openai-compatible:test-double', WAGGLE_BASE_URL })
  } finally {
    server.close().closeAllConnections()
  }
}
