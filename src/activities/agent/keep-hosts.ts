import { saveHosts } from '../../adapters/hosts/saved.js'
import type { Step } from '../step/context.js'

/** Keeps hosts that were allowed "always", for later runs in the agent's workspace. */
export async function keepHosts(
  { path, hosts }: { path: string; hosts: string[] },
  step: Step,
): Promise<void> {
  if (hosts.length === 0) return
  const { root, copy } = (await step.data.spec(path).require()).workspace
  await saveHosts(copy?.of ?? root, hosts, step.env, step.signal)
}
