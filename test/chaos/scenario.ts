// What a scenario says of itself. Each is a file in scenarios/.
import type { Seen } from '../support/scripted-model/index.js'
import type { Turn } from './agent-script.js'
import type { Account, Fault } from './account.js'
import type { Point } from './kills.js'

/** The person's answer to every question. */
export const ANSWER = 'Blue'

export interface Run {
  /** The command that starts it, or else the body that `serve` is sent. */
  start: string[] | { kind: string; task: string; check?: string[] }
  /** Its status at the end, where that is not `complete`. */
  ends?: 'failed'
  /** How many plans the person sends back before approving. */
  revisions?: number
  /** Its agents work in copies. For each landing, the files that it adds, under its session's name. */
  lands?: Record<string, string[]>
  /** How the person takes the work up after a cancel or a rewind. Otherwise they start a small task. */
  again?: { start: string[]; turn: (request: Seen) => Turn }
}

/** Where the process under test stands. */
export interface Moment {
  point: Point
  /** The activities that are under way. */
  steps: string[]
  /** The place of its run in `runs`. */
  run: number
  /** The requests that this process has made. */
  requests: Account['requests']
  hasUnreadNote: boolean
}

/** What a script can see and do in its trial. */
export interface Site {
  root: string
  home: string
  account: Account
  /** Aborts when the scenario's runs are over. */
  over: AbortSignal
  /** Sends the run a note from a second process, once however often it is called. */
  note: (text: string) => Promise<void>
  complain: (fault: Fault, text: string) => void
}

export interface Script {
  turn: (request: Seen) => Turn
  env?: Record<string, string>
  /** Flags for each command that starts a run. */
  flags?: string[]
  close?: () => unknown
}

export interface Scenario {
  name: string
  files: Record<string, string>
  /** Files that show that the script was carried out. */
  makes: string[]
  /** Makes the workspace a git repository, whose commits are compared too. */
  git?: true
  /** Each starts when the one before it has ended. */
  runs: Run[]
  /** The check of each session of a project. */
  checks?: Record<string, string>
  /** What a kill may rightly change in the text that the model is told. */
  varies?: RegExp
  /** The parts of Waggle that it is there for. A full run must kill in each. */
  areas?: Record<string, (moment: Moment) => boolean>
  script: (site: Site) => Script | Promise<Script>
}

export const during =
  (...activities: string[]) =>
  ({ steps }: Moment): boolean =>
    steps.some((step) => activities.includes(step))
