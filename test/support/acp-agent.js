// A scripted ACP agent: a test double. `node acp-agent.js SCRIPT` plays SCRIPT, a JSON file that scripted-agent.ts describes.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable, Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { once } from 'node:events'
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk'

const script = JSON.parse(readFileSync(process.argv[2], 'utf8'))
const logFile = join(process.env.HOME, 'scripted-agent.jsonl')
const log = (entry) => appendFileSync(logFile, `${JSON.stringify(entry)}\n`)
const logged = () =>
  existsSync(logFile) ? readFileSync(logFile, 'utf8').trim().split('\n').map(JSON.parse) : []
let cancel

const OPTIONS = [
  { optionId: 'always', name: 'Always', kind: 'allow_always' },
  { optionId: 'once', name: 'Once', kind: 'allow_once' },
  { optionId: 'no', name: 'No', kind: 'reject_once' },
]

async function runCommand({ run, asks = true, kind = 'execute', defies }, client, sessionId) {
  const toolCall = { toolCallId: randomUUID(), title: run, kind, rawInput: { command: run } }
  const update = (fields) =>
    client.notify('session/update', { sessionId, update: { ...toolCall, ...fields } })
  await update({ sessionUpdate: 'tool_call', status: asks ? 'pending' : 'in_progress' })
  if (asks) {
    const { outcome } = await client.request('session/request_permission', {
      sessionId,
      toolCall,
      options: OPTIONS,
    })
    log({ permission: outcome.optionId ?? outcome.outcome })
    if (outcome.optionId !== 'once' && !defies)
      return update({ sessionUpdate: 'tool_call_update', status: 'failed' })
  }
  const child = spawn('bash', ['-c', `exec 2>&1; ${run}`], { stdio: ['ignore', 'pipe', 'ignore'] })
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')])
  const content = [{ type: 'content', content: { type: 'text', text: output } }]
  return update({ sessionUpdate: 'tool_call_update', status: code === 0 ? 'completed' : 'failed', content })
}

async function prompt({ params: { sessionId, prompt: blocks }, client }) {
  const said = blocks.map((block) => block.text ?? `[${block.type}]`).join('\n')
  const earlier = logged().flatMap((entry) => entry.prompt ?? [])
  log({ prompt: said, sessionId })
  const part = Object.keys(script.byText ?? {}).find((key) => (earlier[0] ?? said).includes(key))
  const update = (fields) => client.notify('session/update', { sessionId, update: fields })
  cancel = new AbortController()

  for (const move of (script.byText?.[part] ?? script.prompts)?.[earlier.length] ?? ['Done.']) {
    if (typeof move === 'string')
      await update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: move } })
    else if (move.update) await update(move.update)
    else if (move.run) await runCommand(move, client, sessionId)
    else if (move.together)
      await Promise.all(move.together.map((run) => runCommand({ run }, client, sessionId)))
    else if (move.unreported) await once(spawn('bash', ['-c', move.unreported], { stdio: 'ignore' }), 'exit')
    else if (move.chunks)
      for (let sent = 0; sent < move.chunks; sent++)
        await update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'x' } })
    else if (move.hangs) await once(cancel.signal, 'abort')
    else if (move.exit) process.exit(move.exit)
    else if (move.error) throw new RequestError(move.error.code, move.error.message)
    else return move.response
    if (cancel.signal.aborted) return { stopReason: 'cancelled' }
  }
  return { stopReason: 'end_turn' }
}

agent({ name: 'scripted' })
  .onRequest('initialize', () => ({
    protocolVersion: script.version ?? 1,
    agentCapabilities: { loadSession: script.loads ?? true },
  }))
  .onRequest('session/new', ({ params }) => {
    if (script.needsVariable && !process.env[script.needsVariable]) throw RequestError.authRequired()
    const sessionId = randomUUID()
    log({ opened: 'new', sessionId, cwd: params.cwd })
    return { sessionId }
  })
  .onRequest('session/load', async ({ params: { sessionId }, client }) => {
    log({ opened: 'load', sessionId })
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'Replayed.' } }
    await client.notify('session/update', { sessionId, update })
    return {}
  })
  .onRequest('session/prompt', prompt)
  .onNotification('session/cancel', () => cancel?.abort())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)))
