// A program that downloads the Temporal CLI into the folder that it is given. It is a separate process, since the SDK
// downloads only while starting a server, which would lock in the options of the caller's singleton `Runtime`.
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
