// The MCP SDK's own client, on the built command. The model is a scripted test double.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { liveServices } from '../../src/adapters/services.js'
import { MAIN, until } from '../support/cli.js'
import { inOwnHome } from '../support/serve.js'

type User = Awaited<ReturnType<typeof inOwnHome>>

const connected: { client: Client; user: User }[] = []

/** The background processes that serve runs in the user's own home. */
export const serverPids = async (user: User) => (await liveServices(user.env)).map(({ pid }) => pid)

/** Call it at the top of a file, so that it runs before the homes are removed. */
export async function disconnectAll() {
  for (const { client, user } of connected) {
    await client.close()
    for (const pid of await serverPids(user)) process.kill(pid, 'SIGKILL')
  }
}

/** With `elicits`, the client takes forms, and leaves each open until the test replies. */
export async function connect(user: User, flags: string[] = [], { elicits = false } = {}) {
  const client = new Client(
    { name: 'test', version: '1' },
    { capabilities: elicits ? { elicitation: {} } : {} },
  )
  const forms = []
  if (elicits)
    client.setRequestHandler(
      ElicitRequestSchema,
      ({ params }, { signal }) => new Promise((reply) => forms.push({ ...params, signal, reply })),
    )
  /** What the client could not read as protocol. */
  const faults: Error[] = []
  client.onerror = (error) => faults.push(error)
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [MAIN, 'mcp', ...flags],
    cwd: user.root,
    env: user.env,
    stderr: 'ignore',
  })
  connected.push({ client, user })
  await client.connect(transport)

  async function call(name: string, input: object = {}, options?) {
    const { content, structuredContent, isError } = await client.callTool(
      { name, arguments: { ...input } },
      undefined,
      options,
    )
    const value = JSON.parse(content[0].text)
    expect(structuredContent).toEqual(value)
    expect(isError).toBe('code' in value)
    return value
  }

  /** Waits as a calling agent does, for as long as the run is running. */
  async function settled(id: string, options = {}) {
    for (;;) {
      const run = await call('wait', { id, ...options })
      if (run.status !== 'running') return run
    }
  }

  return {
    client,
    call,
    settled,
    forms,
    faults,
    pid: transport.pid,
    /** Gives the nth form, from 1, once it is open. */
    form: (nth: number) => until(`form ${nth}`, () => forms[nth - 1]).then(() => forms[nth - 1]),
    async start(input: object): Promise<string> {
      const run = await call('start', { workspace: user.root, ...input })
      if (run.error) throw new Error(run.error)
      return run.runId
    },
  }
}

export const accept = (content?: object) => ({ action: 'accept', content })
