import { connect } from '../../temporal/index.js'
import { uiAnswers } from '../../temporal/ui.js'
import type { CommandResult } from '../exit.js'
import { say } from '../terminal/screen.js'

export default async function ui(): Promise<CommandResult> {
  const server = await connect(process.env, say)
  await server.close()
  if (server.embedded && !(await uiAnswers(server)))
    say('The UI does not reach its server. Run "waggle down" and try again.')
  const { address, namespace, url = null } = server
  return {
    json: { address, namespace, url },
    text: url ?? `Temporal is at ${address}, namespace ${namespace}. Set TEMPORAL_UI_URL to link to its UI.`,
  }
}
