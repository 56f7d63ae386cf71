/** Gives a sandboxed command its allowed hosts, and says in its output what was blocked. */
import { isAbsolute } from 'node:path'
import { isListed, localPorts, type HostRules } from '../../domain/network/hosts.js'
import type { HostUse } from '../../domain/network/question.js'
import { judgeRefusals, noteOn, unlistedIn } from '../../domain/network/refusals.js'
import { runShell, type ShellRequest, type ShellResult } from '../shell/index.js'
import type { Confinement } from '../shell/request.js'
import { withHostProxy } from './index.js'

/** These name files that a tool needs to trust a host or find its mirror. The sandbox would hide one in /tmp. */
const SETUP_FILES =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|PIP_CONFIG_FILE|npm_config_cafile)$/i

/** pip takes a refusal for a passing fault. Its own five retries wait for eight seconds. */
const FAIL_SOON = { PIP_RETRIES: '2' }

export function throughProxy<Request extends Confinement>(
  request: Request,
  proxySocket: string,
  { allowHosts = [] }: HostRules,
): Request {
  const files = Object.entries(request.env).flatMap(([name, path = '']) =>
    SETUP_FILES.test(name) && isAbsolute(path) ? [path] : [],
  )
  return {
    ...request,
    proxySocket,
    hostPorts: localPorts(allowHosts),
    readable: [...request.readable, ...files],
    env: { ...FAIL_SOON, ...request.env },
  }
}

export async function runWithHosts(
  request: ShellRequest,
  rules: HostRules,
): Promise<ShellResult & { hosts?: HostUse }> {
  const { env, owner, access, workspace, sandbox, allowNetwork } = request
  if (access !== 'write' || workspace.scratch || !sandbox || allowNetwork) return runShell(request)
  return withHostProxy({ env, rules, owner }, async (proxy) => {
    const earlier = request.background ? undefined : proxy.traffic.take()
    const before = proxy.traffic.refusals
    const result = await runShell(throughProxy(request, proxy.socketPath, rules))
    const { output, exitCode } = result
    if (!earlier) {
      if (exitCode === 0) return result
      // The traffic stays for the next command, since the call that started this one may have returned.
      const { refusals } = proxy.traffic
      const needed = unlistedIn(refusals.filter((refusal) => !before.includes(refusal)))
      return { ...result, output: noteOn(refusals), hosts: { needed, used: [] } }
    }
    proxy.rules = { ...rules, onceHosts: undefined }
    const { refusals: own, used } = proxy.traffic.take()
    const stillBlocked = earlier.refusals.filter(
      ({ host, why }) => why !== 'unlisted' || !isListed(host, rules),
    )
    const { note, ...need } = judgeRefusals(
      { earlier: stillBlocked, own },
      { output, isError: exitCode !== 0 },
    )
    const lineEnd = note && output && !output.endsWith('\n') ? '\n' : ''
    return {
      ...result,
      output: output + lineEnd + note,
      hosts: { ...need, used: [...earlier.used, ...used] },
    }
  })
}
