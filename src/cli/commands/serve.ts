import { once } from 'node:events'
import { serveToken } from '../../client/index.js'
import { listen } from '../../servers/http/index.js'
import type { CommandResult } from '../exit.js'
import { ceilingConfig } from '../flags/ceiling.js'
import type { ServeFlags } from '../flags/serve.js'
import { envOf, hiveFor } from '../open-hive.js'

export default async function serve({
  port,
  bind,
  origin = [],
  ...flags
}: ServeFlags): Promise<CommandResult> {
  const hive = await hiveFor(flags, { roots: [process.cwd()], ...ceilingConfig(flags) })
  const token = await serveToken(envOf(hive))
  const http = await listen({ port, bind, origins: origin })
  http.open({ hive, info: { version: '0', roots: flags.roots ?? [process.cwd()], taskQueue: '' } }, token)
  console.log(JSON.stringify({ url: http.url, token }))
  await once(process, 'SIGTERM')
  http.close()
  await hive.close()
  return { json: {} }
}
