/** Why the proxy made no connection, and what a model and a person read about it. */
import { shellWord } from '../text.js'
import { splitEntry } from './hosts.js'

export interface Refusal {
  /** As `--allow-host` takes it. */
  host: string
  why: 'unlisted' | 'private' | 'temporal' | 'unresolved' | 'unchecked' | 'upstream' | 'unreachable'
  /** What went wrong, where a connection was tried. */
  detail?: string
}

export function describeRefusal({ host, why, detail = '' }: Refusal): string {
  const flag = `--allow-host ${shellWord(host)}`
  return {
    unlisted: `Blocked ${host}: it is not an allowed host (${flag}).`,
    private: `Blocked ${host}: it is a private address, which no wildcard or question can allow. The user must name it: ${flag}.`,
    temporal: `Blocked ${host}: Temporal listens there, and it is never allowed.`,
    unresolved: `Cannot reach ${host}: it is allowed, but its name does not resolve on this machine.`,
    unchecked: `Blocked ${host}: only the machine's proxy can resolve it, so it may be private. The user must name it (${flag}), or set WAGGLE_TRUST_PROXY=1.`,
    upstream: `Cannot reach ${host}, though it is allowed. ${detail}`,
    unreachable: `Cannot reach ${host}, though it is allowed. ${detail}`,
  }[why]
}

/** The hosts that a question could allow. */
export const unlistedIn = (refusals: Refusal[]): string[] =>
  refusals.filter(({ why }) => why === 'unlisted').map(({ host }) => host)

/** One line for all hosts, since a browser calls several by itself at every start. */
const succeededWithout = (hosts: string[]): string =>
  `[Blocked ${hosts.join(', ')}: not allowed. The command succeeded all the same. If it does need a blocked host, run it again so that its failure shows, with no pipe.]\n`

/** The lines to add to a command's output. */
export const noteOn = (refusals: Refusal[], lead = ''): string =>
  refusals.map((refusal) => `[${lead}${describeRefusal(refusal)}]\n`).join('')

/**
 * The hosts that a command seems to need, and what to add to its output. Telemetry fails in silence, and is worth no
 * question. A pipe can hide a failure, and a log can show a background process's, so naming a host counts too.
 */
export function judgeRefusals(
  { earlier, own }: { earlier: Refusal[]; own: Refusal[] },
  { output, isError }: { output: string; isError: boolean },
): { needed: string[]; inBackground: boolean; note: string } {
  const others = earlier.filter(({ host }) => !own.some((refusal) => refusal.host === host))
  const isNamed = (host: string) => output.includes(splitEntry(host).host)
  const unlisted = unlistedIn(own)
  const needed = isError || unlisted.some(isNamed) ? unlisted : []
  const ownNote =
    unlisted.length > needed.length
      ? noteOn(own.filter(({ why }) => why !== 'unlisted')) + succeededWithout(unlisted)
      : noteOn(own)
  return {
    needed: [...needed, ...unlistedIn(others).filter(isNamed)],
    inBackground: needed.length === 0,
    note: noteOn(others, 'In a background process: ') + ownNote,
  }
}
