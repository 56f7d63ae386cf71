/** The sentences that tell an agent where it is, and what its commands may do. */
import { withHosts } from '../network/hosts.js'
import { DEFAULT_COMMAND_TIMEOUT, type Settings } from '../run/settings.js'
import { count, oneLine } from '../text.js'
import type { Facts } from './facts.js'
import type { AgentSpec } from './spec.js'

const MAX_LISTED = { files: 40, changes: 8 }
const MAX_NAME_CHARS = 80

export interface GitState {
  /** Undefined if HEAD is detached. */
  branch?: string
  /** The paths that differ from HEAD or are untracked. Undefined if finding them would be slow or unsafe. */
  changed?: string[]
}

/** Anyone can name a file or a branch, so an unusual name is quoted and cannot pass for a line of the prompt. */
export const asName = (name: string): string =>
  /^[\w.@+/-]{1,80}$/.test(name) ? name : JSON.stringify(oneLine(name, MAX_NAME_CHARS))

const listOf = (names: string[], limit: number): string =>
  names.slice(0, limit).map(asName).join(', ') +
  (names.length > limit ? `, and ${names.length - limit} more` : '')

export function describeGit(git: GitState | undefined): string {
  if (!git) return 'Git: no repository was found.'
  const { branch, changed } = git
  const tree = !changed
    ? 'run git status for the state of the tree'
    : changed.length === 0
      ? 'the tree was clean'
      : `${count(changed.length, 'path')} had uncommitted changes: ${listOf(changed, MAX_LISTED.changes)}`
  return `Git, when the request came: ${branch ? `on branch ${asName(branch)}` : 'HEAD was detached'}; ${tree}`
}

export const describeFiles = (names: string[]): string =>
  `Top-level files, when the request came: ${names.length === 0 ? 'none' : listOf(names, MAX_LISTED.files)}`

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday']

/** In the worker's time zone. */
export function describeDate(now: Date): string {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000)
  return `Today is ${WEEKDAYS[now.getDay()] ?? ''}, ${local.toISOString().slice(0, 10)}.`
}

type Target = Pick<AgentSpec, 'access' | 'workspace'>

const hasRealShell = ({ access, workspace }: Target): boolean => access === 'write' && !workspace.scratch

function describeSandbox(target: Target, { sandbox }: Settings): string {
  if (!hasRealShell(target)) {
    return target.access === 'write'
      ? 'Commands run in a simulated bash, and can change only the workspace.'
      : 'Commands run in a simulated, read-only bash that sees only the workspace. It has text tools, and cannot run tests or other programs. Git can read a repository whose root is in the workspace.'
  }
  return sandbox === 'off'
    ? "The sandbox is off: commands run with all of the user's rights. Change nothing outside the workspace unless asked."
    : "Commands run in a sandbox. They can write only in the workspace, package caches and $TMPDIR (/tmp on Linux), which lasts between commands. The user's credentials are hidden."
}

function describeNetwork(target: Target, settings: Settings): string {
  const { sandbox, allowNetwork, allowHosts, grantedHosts } = settings
  if (target.access !== 'write') return 'Commands have no network.'
  const hosts = `Allowed hosts: ${withHosts(allowHosts, grantedHosts)?.join(', ') || 'none yet'}.`
  const pages = allowNetwork
    ? 'Pages can be read from any public host.'
    : `Pages are read only from allowed hosts. ${hosts}`
  if (!hasRealShell(target)) return `Commands have no network. ${pages}`
  if (sandbox === 'off' || allowNetwork) return `Commands can use the network. ${pages}`
  return `Commands and pages reach only allowed hosts, through the proxy in $HTTPS_PROXY, which npm, pip, git over HTTP and curl use. ${hosts} If you need another, just make the call: it fails at once, and you are told whether the user allows the host.`
}

/** The rules for an agent's commands. `resume` can change them in the middle of a run. */
export const commandRules = (target: Target, settings: Settings): Facts => ({
  sandbox: describeSandbox(target, settings),
  network: describeNetwork(target, settings),
  timeLimit: `The time limit of a command is ${settings.commandTimeout ?? DEFAULT_COMMAND_TIMEOUT} seconds.`,
})
