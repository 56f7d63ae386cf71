import { ClientContext } from '../context.js'
import { prune, type Pruned } from '../prune/index.js'

export function pruneRuns(
  options: Parameters<typeof prune>[2],
  print: (line: string) => void,
): Promise<Pruned> {
  const context = new ClientContext({}, print)
  return context.connected((server) => prune(server, context, options))
}
