import { serveToken } from '../../client/index.js'
import { listen } from '../../servers/http/index.js'
import { printEarly, type CommandResult } from '../exit.js'
import type { ServeFlags } from '../flags/serve.js'
import { abortOnInterrupt } from '../foreground/interrupt.js'
import { envOf, serviceHiveFor } from '../open-hive.js'
import { say } from '../terminal/screen.js'
import { VERSION } from '../version.js'
import { bold, factLines, lines } from '../views/style.js'

export default async function serve({
  port,
  bind,
  origin = [],
  ...flags
}: ServeFlags): Promise<CommandResult> {
  const hive = await serviceHiveFor(flags)
  const token = await serveToken(envOf(hive))
  const http = await listen({ port, bind, origins: origin })
  const { url } = http
  const service = await hive.startService(url)
  const { roots, executors, taskQueue } = service
  abortOnInterrupt('Stopping').signal.addEventListener('abort', () => {
    http.close()
    service.stop()
  })
  http.open(
    { hive, info: { version: VERSION, roots, taskQueue, ...(executors.length > 0 && { executors }) } },
    token,
  )

  if (!bind.startsWith('127.') && bind !== '::1')
    say(`Warning: listening on ${bind} with no TLS. Whoever can read that network can read the token.`)
  await printEarly({
    json: { url, token },
    text: lines(
      `Open ${bold(`${url}/#token=${token}`)}`,
      factLines({
        Roots: roots.join(', '),
        Executors: executors.join(', ') || undefined,
        'Task queue': taskQueue,
      }),
      'Ctrl-C stops. Runs go on when it is started again.',
    ),
  })
  await service.done
  return { json: {} }
}
