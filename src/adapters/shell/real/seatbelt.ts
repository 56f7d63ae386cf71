import { existsSync } from 'node:fs'
import { tempEnv, type Policy } from './policy.js'

export const seatbeltProblem = (): string | undefined =>
  existsSync('/usr/bin/sandbox-exec') ? undefined : 'sandbox-exec is missing'

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`

export async function inSeatbelt(argv: string[], policy: Policy): Promise<string[]> {
  const { SandboxManager } = await import('@anthropic-ai/sandbox-runtime')
  const writable = [...policy.writable, policy.temp]
  const command = ['/usr/bin/env', ...tempEnv(policy, policy.temp), ...argv].map(quote).join(' ')
  // The manager is never initialised, so it has no proxy: a network section shuts the network off.
  const wrapped = await SandboxManager.wrapWithSandbox(command, '/bin/bash', {
    filesystem: {
      denyRead: policy.hidden,
      allowRead: [...writable, ...policy.readable].filter((path) =>
        policy.hidden.some((hidden) => path.startsWith(`${hidden}/`)),
      ),
      allowWrite: writable,
      denyWrite: [],
    },
    ...(policy.allowNetwork ? {} : { network: { allowedDomains: [], deniedDomains: [] } }),
  })
  return ['/bin/bash', '--norc', '-p', '-c', wrapped]
}
