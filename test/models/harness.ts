import { callModel } from '../../src/adapters/models/index.js'
import type { Message, ModelReply, ModelRequest } from '../../src/domain/agent/messages.js'
import { type Provider, type Script, scriptedModel } from '../support/scripted-model/index.js'

export const WIRES: Provider[] = [
  'openai-compatible',
  'openai',
  'openai-responses',
  'anthropic',
  'google',
  'azure',
  'bedrock',
  'vertex',
  'openrouter',
]

export const shell = {
  name: '__shell__',
  description: 'Runs a command',
  parameters: { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] },
}
export const ls = { name: shell.name, input: { command: 'ls' } }
export const task: Message = { role: 'user', text: 'List the files' }
export const request: ModelRequest = { system: 'Be brief.', messages: [task], tools: [shell] }

const running: { close(): Promise<void> }[] = []
afterEach(() => Promise.all(running.splice(0).map((model) => model.close())))

/** A scripted model, and a way to call it through the adapter. */
export async function serve(provider: Provider, script: Script, options = {}) {
  const model = await scriptedModel(script, { provider, ...options })
  running.push(model)
  const call = (
    changes: Partial<ModelRequest> = {},
    options: Partial<Parameters<typeof callModel>[0]> = {},
  ) =>
    callModel({
      model: model.env.WAGGLE_MODEL,
      request: { ...request, ...changes },
      signal: new AbortController().signal,
      ...options,
      env: { ...model.env, ...options.env },
    })
  return { ...model, call, sent: (index = 0) => JSON.parse(model.requests[index].body) }
}

/** The transcript after a reply and a result for each of its calls, as read back from storage. */
export function after({ parts }: Pick<ModelReply, 'parts'>): Message[] {
  const results = parts
    .filter((part) => part.type === 'tool-call')
    .map(({ id, name }) => ({ role: 'tool', callId: id, name, text: 'a.txt', isError: false }))
  return JSON.parse(JSON.stringify([task, { role: 'assistant', model: 'scripted', parts }, ...results]))
}
