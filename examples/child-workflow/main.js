// Your own Temporal application, whose workflow starts a plan-and-execute run as its child.
//
//   node examples/child-workflow/main.js FOLDER "TASK"
//
// It needs a model key, and waits while you answer and approve from another terminal.
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client, Connection } from '@temporalio/client'
import { NativeConnection, Runtime, Worker } from '@temporalio/worker'
import { startWorker } from 'waggle-engine/worker'

const [folder = '.', task = 'Add a CHANGELOG.md'] = process.argv.slice(2)
const workflowId = `ticket-${Date.now()}`

// A process has one Temporal runtime. Install yours first, and Waggle shares it.
Runtime.install({})

// A worker takes one bundle of workflows, so Waggle's worker runs beside yours, on a queue of its own.
const waggleQueue = 'tickets-waggle'
const waggle = await startWorker({ taskQueue: waggleQueue })
const { address, namespace } = waggle

const workerConnection = await NativeConnection.connect({ address })
const worker = await Worker.create({
  connection: workerConnection,
  namespace,
  taskQueue: 'tickets',
  workflowsPath: fileURLToPath(new URL('workflows.js', import.meta.url)),
})
const connection = await Connection.connect({ address })

console.log(`The run is ${workflowId}-agent. In another terminal:
  waggle show ${workflowId}-agent
  waggle answer ${workflowId}-agent "YOUR ANSWER"
  waggle approve ${workflowId}-agent`)
try {
  const ticket = new Client({ connection, namespace }).workflow.execute('resolveTicket', {
    taskQueue: 'tickets',
    workflowId,
    args: [{ task, workspace: resolve(folder), waggleQueue }],
  })
  console.log(await worker.runUntil(ticket))
} finally {
  await Promise.all([waggle.stop(), workerConnection.close(), connection.close()])
}
