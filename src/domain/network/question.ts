/** The question that allows a blocked host, what counts as a yes, and what the model is told. */
import { z } from 'zod'
import type { Answer, Question } from '../run/questions.js'
import type { Settings } from '../run/settings.js'
import { clip, shellWord } from '../text.js'
import { isListed } from './hosts.js'

/** In `WAGGLE_HOME`. */
export const SAVED_HOSTS_FILE = 'allowed-hosts.json'

/** What one call did on the network, where that may call for a question or use up an answer. */
export const hostUseSchema = z.object({
  /** Blocked hosts that a question could allow. */
  needed: z.array(z.string()),
  /** Hosts that were allowed once, and that it connected to. */
  used: z.array(z.string()),
  /** Blocked hosts that no question could allow, since they are beyond the worker's ceiling. */
  beyond: z.array(z.string()).optional(),
  /** Set if the needed hosts were blocked before the call began. */
  inBackground: z.boolean().optional(),
})
export type HostUse = z.infer<typeof hostUseSchema>

/** Undefined where the workflow has nothing to do, as for most calls. */
export const hostsToActOn = (use: HostUse | undefined): HostUse | undefined =>
  use && use.needed.length + use.used.length > 0 ? use : undefined

const ONCE = /^(yes|y|approved?|allow|((yes|allow),? )?once)[.!]?$/i
const ALWAYS = /^(((yes|allow),? )?always|always allow)[.!]?$/i

/** The answers that a run gives by itself. */
const ALLOWED_ALREADY = '[allowed already]'
const DENIED_ALREADY = '[denied already]'
export const NOBODY_ASKED = '[nobody was asked]'

export function hostQuestion(hosts: string[], call: string): Question {
  const [these, them] = hosts.length > 1 ? ['these hosts', 'them'] : ['this host', 'it']
  return {
    header: 'Network',
    question: `Allow ${hosts.join(', ')}?\nBlocked during ${call}\nA command could send ${these} anything that it can read.`,
    options: [
      { label: 'Allow once', description: `for this agent's next call that connects to ${them}` },
      {
        label: 'Allow always',
        description: `for this run and later ones in this workspace; kept in $WAGGLE_HOME/${SAVED_HOSTS_FILE}`,
      },
      { label: 'Deny', description: 'and do not ask again in this run' },
    ],
    allowsHosts: hosts,
  }
}

export type HostDecision = 'once' | 'always' | 'deny' | 'allowed_already' | 'denied_already' | 'unasked'

/** Anything but a clear yes denies. */
export function decisionIn(answer: Answer): HostDecision {
  const text = [answer].flat().join('\n').trim().replace(/ +/g, ' ')
  if (text === ALLOWED_ALREADY) return 'allowed_already'
  if (text === DENIED_ALREADY) return 'denied_already'
  if (text === NOBODY_ASKED) return 'unasked'
  return ALWAYS.test(text) ? 'always' : ONCE.test(text) ? 'once' : 'deny'
}

/** Says how an answer was read, since a typo denies. */
export function verdictOnHosts(hosts: string[], answer: Answer): string {
  const [named, decision] = [clip(hosts.join(', '), 300), decisionIn(answer)]
  if (decision === 'always') return `Allowed ${named}, for this run and later ones in this workspace.`
  return decision === 'once'
    ? `Allowed ${named} once.`
    : `Denied ${named}. Only "once", "yes" or "always" allows a host. To change that, resume with --allow-host.`
}

interface HostState {
  settings: Settings
  deniedHosts?: string[]
}

/** The answer that an earlier one, or a `resume`, has already given for all of these hosts. */
export function knownAnswer(hosts: string[], { settings, deniedHosts = [] }: HostState): string | undefined {
  if (hosts.every((host) => isListed(host, settings))) return ALLOWED_ALREADY
  return hosts.every((host) => deniedHosts.includes(host)) ? DENIED_ALREADY : undefined
}

export const GO_ON_WITHOUT =
  'Do not try it again, or by other means. Go on without it, or say what stops you.'

export function toldToModel(hosts: string[], decision: HostDecision, answer: Answer = ''): string {
  const named = hosts.join(', ')
  return {
    once: `The user allowed ${named} once, for your next call that connects there. Repeat the call that was blocked.`,
    always: `The user allowed ${named} from now on. Repeat the call that was blocked.`,
    allowed_already: `The user has now allowed ${named}. Repeat the call that was blocked.`,
    deny: `The user denied access to ${named}. ${GO_ON_WITHOUT} They said: ${clip([answer].flat().join('\n'), 20_000)}`,
    denied_already: `The user denied access to ${named} earlier in this run, and is not asked again. ${GO_ON_WITHOUT}`,
    unasked: `Access to ${named} is denied, since this run asks nobody. ${GO_ON_WITHOUT}`,
  }[decision]
}

export const unaskedNotice = (hosts: string[]): string =>
  `Blocked ${hosts.join(', ')}, since this run asks no questions. To allow ${hosts.length > 1 ? 'them' : 'it'}, pass ${hosts.map((host) => `--allow-host ${shellWord(host)}`).join(' ')}.`
