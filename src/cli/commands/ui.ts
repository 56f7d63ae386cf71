import { findServer } from '../../client/index.js'
import type { CommandResult } from '../exit.js'
import { say } from '../terminal/screen.js'

export default async function ui(): Promise<CommandResult> {
  const { address, namespace, url = null, isUiBroken } = await findServer(process.env, say)
  if (isUiBroken) say('The UI does not reach its server. Run "waggle down" and try again.')
  return {
    json: { address, namespace, url },
    text: url ?? `Temporal is at ${address}, namespace ${namespace}. Set TEMPORAL_UI_URL to link to its UI.`,
  }
}
