import type { ShellRequest } from '../request.js'

// Every start of Chrome logs that it failed to connect to D-Bus.
const NETWORK_FAILURE =
  /EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|network is unreachable|could(?: not|n't) (?:resolve|connect)|failure (?:in name resolution|resolving)|name or service not known|failed to (?:connect(?! to the bus| to socket)|lookup address)|connection refused|no such host|dial tcp|nodename nor servname/i
const SEATBELT_REFUSAL = /\bEPERM\b|operation not permitted/i
const PACKED_REFS_REFUSAL = /packed-refs\.lock': Read-only file system/

const NO_REF_DELETION =
  'In a linked worktree, the sandbox lets git commit but not delete a ref. A finished cherry-pick, revert or rebase may leave its marker behind. Before you commit again, remove it: rm -f "$(git rev-parse --git-dir)"/{CHERRY_PICK,REVERT,REBASE}_HEAD'
const NO_NETWORK =
  'The sandbox has no direct network, and its localhost is its own. A program reaches other hosts only through the HTTP proxy in $HTTPS_PROXY. For a server on this machine, the user can pass --allow-host localhost:PORT, and for a program that cannot use a proxy, --allow-network.'
export const noProxy = (problem: string) =>
  `This command had no network and no proxy, whatever hosts are allowed, since the sandbox's loopback could not be made (${problem}). It needs nsenter, from util-linux, and a bubblewrap that is not setuid. The user can install those, or pass --allow-network.`
const SEATBELT_FILES =
  "The macOS sandbox may have refused this. It lets a command write only in the workspace and temp, and not to git's hooks and config or to editors' and shells' settings. The user can pass --sandbox off."
const SEATBELT_SOCKETS =
  'A command can connect only to servers that it started itself, on loopback or on a Unix socket in $TMPDIR. For others, the user can pass --allow-host localhost:PORT or --allow-network.'

/** Explains output that shows a refusal by the sandbox. It ignores the exit code, since `npm install | tail` exits 0. */
export function sandboxHint(
  {
    sandbox,
    allowNetwork,
    noLoopback,
  }: Pick<ShellRequest, 'sandbox' | 'allowNetwork'> & { noLoopback?: string },
  output: string,
  platform = process.platform,
): string {
  if (!sandbox) return ''
  const tail = output.slice(-8000)
  const hints =
    platform === 'darwin' && SEATBELT_REFUSAL.test(tail)
      ? [SEATBELT_FILES, ...(allowNetwork ? [] : [SEATBELT_SOCKETS])]
      : !allowNetwork && NETWORK_FAILURE.test(tail)
        ? [noLoopback === undefined ? NO_NETWORK : noProxy(noLoopback)]
        : []
  if (PACKED_REFS_REFUSAL.test(tail)) hints.push(NO_REF_DELETION)
  return hints.length > 0 ? `${output.endsWith('\n') ? '' : '\n'}${hints.join(' ')}\n` : ''
}
