// A program that downloads the Temporal CLI into the folder that it is given. The SDK downloads only as
// part of starting a server, and that would fix the options of the caller's one `Runtime`.
import { createRequire } from 'node:module'
import { Runtime } from '@temporalio/worker'
import { z } from 'zod'
import { messageOf } from '../domain/errors.js'
import { LOOPBACK } from './ports.js'

const sdk = z
  .object({ version: z.string() })
  .parse(createRequire(import.meta.url)('@temporalio/worker/package.json'))

try {
  const runtime = Runtime.instance()
  const server = await runtime.createEphemeralServer({
    type: 'dev-server',
    exe: {
      type: 'cached-download',
      downloadDir: z.string().parse(process.argv[2]),
      version: 'default',
      ttl: 24 * 60 * 60 * 1000,
      sdkName: 'sdk-typescript',
      sdkVersion: sdk.version,
    },
    namespace: 'default',
    ip: LOOPBACK,
    port: null,
    ui: false,
    uiPort: null,
    dbFilename: null,
    log: { format: 'text', level: 'never' },
    extraArgs: [],
    startupTimeout: 60_000,
  })
  await runtime.shutdownEphemeralServer(server)
} catch (error) {
  console.error(messageOf(error))
  process.exit(1)
}
