// node start.js ADDRESS BUNDLE: starts a workflow, and a worker whose first activity makes one HTTP request.
import { randomUUID } from 'node:crypto'
import { Client } from '@temporalio/client'
import { NativeConnection, Worker } from '@temporalio/worker'

const [address, codePath] = process.argv.slice(2)
const taskQueue = randomUUID()

async function request() {
  const response = await fetch(`${process.env.WAGGLE_BASE_URL}/chat/completions`, {
    method: 'POST',
    body: '{}',
  })
  return response.text()
}

const connection = await NativeConnection.connect({ address })
const [worker, run] = await Promise.all([
  Worker.create({ connection, taskQueue, workflowBundle: { codePath }, activities: { request } }),
  new Client({ connection }).workflow.start('oneRequest', { taskQueue, workflowId: taskQueue }),
])
await worker.runUntil(run.result())
await connection.close()
