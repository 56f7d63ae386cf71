// Waggle through its public API, with no setting changed but the limit on turns.
import { join } from 'node:path'
import { Client, Connection } from '@temporalio/client'
import { modelAnswering } from '../model.js'
import { folderSize, historyBytes, pageText, TASK, TOOL } from './work.js'

const CALLS = {
  read: (page) => [TOOL.name, { page }],
  write: (page) => [
    '__write__',
    { path: `folder${page % 100}/new.txt`, content: pageText(performance.now()) },
  ],
  shell: (page) => [
    '__shell__',
    { command: `head -c 3072 /dev/urandom | base64 > folder${page % 100}/new.txt` },
  ],
}

/** `build` is the entry point of the build to measure. With `follow`, events are read as the command line reads them. */
export async function open({
  address,
  nextPage,
  call = 'read',
  idempotent = true,
  root,
  maxContextTokens,
  build = '../../dist/index.js',
  follow,
}) {
  const { Hive, Workspace } = await import(build)
  const client = new Client({ connection: await Connection.connect({ address }) })
  const llm = modelAnswering(({ prompt, tools }) => {
    if (!tools) return 'A summary of the pages so far.'
    const result = prompt.at(-1).content.find(({ type }) => type === 'tool-result')
    if (result?.output.type === 'error-text') throw new Error(result.output.value)
    const page = nextPage(/run-\w+/.exec(prompt[1].content[0].text)[0])
    return page ? CALLS[call](page) : 'Done.'
  })
  const tools = [
    { ...TOOL, readOnly: true, idempotent, execute: ({ page }) => ({ success: true, data: pageText(page) }) },
  ]
  const hive = new Hive({ llm, tools, maxIterations: 10_000, maxContextTokens })

  return {
    async run(name) {
      const result = await hive.run(`${TASK} ${name}`, {
        workspace: new Workspace({ root }),
        onEvent: follow ? () => undefined : undefined,
      })
      if (result.status !== 'complete') throw new Error(JSON.stringify(result))
    },
    async stored() {
      const history = await historyBytes(client)
      const { bytes, disk } = await folderSize(join(process.env.WAGGLE_HOME, 'store'))
      return { bytes: bytes + history, disk: disk + history }
    },
    close: () => client.connection.close(),
  }
}
