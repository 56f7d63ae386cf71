// node signal.js ADDRESS RUN: sends one signal, and does not learn what became of it.
import { Client, Connection } from '@temporalio/client'

const [address, runId] = process.argv.slice(2)
const connection = Connection.lazy({ address })
await new Client({ connection }).workflow.getHandle(runId).signal('askUser', { answer: 'Yes' })
await connection.close()
