import { createHash } from 'node:crypto'
import { parentPort } from 'node:worker_threads'
import { compile, saveCaches } from './code-cache.js'
import { loadBundle } from './load.js'

const compileWorkflows = ({ code, filename }: { code: string; filename: string }) =>
  compile(code, filename, `workflows-${createHash('sha256').update(code).digest('hex').slice(-16)}`)

// Temporal ends the thread after this request, with no `exit` event.
parentPort?.on(
  'message',
  ({ input }: { input?: { type: string } }) => input?.type === 'destroy' && saveCaches(),
)
loadBundle('workflow-thread', 'thread', { compileWorkflows })
