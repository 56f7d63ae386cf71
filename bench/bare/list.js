// node list.js ADDRESS: prints the latest 50 workflows.
import { Client, Connection } from '@temporalio/client'

const connection = Connection.lazy({ address: process.argv[2] })
let listed = 0
for await (const { workflowId, status } of new Client({ connection }).workflow.list({ pageSize: 50 })) {
  console.log(workflowId, status.name)
  if (++listed === 50) break
}
await connection.close()
