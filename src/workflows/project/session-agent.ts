import { CancellationScope, ChildWorkflowFailure, rootCause } from '@temporalio/workflow'
import type { ProjectInput } from '../../domain/project/input.js'
import type { SessionFailure } from '../../domain/project/session/outcome.js'
import { sessionRequest } from '../../domain/project/session/prompts.js'
import { runChildAgent } from '../agent/child-agent.js'
import { newAgent, sendingBack, type Agent } from '../agent/state.js'
import type { RootRun } from '../run/root-run.js'
import type { ProjectProgressWriter } from './progress.js'

/** The dependencies that all sessions of a run share. */
export interface ProjectDeps {
  run: RootRun
  root: string
  input: ProjectInput
  progress: ProjectProgressWriter
  /** The user's notes, other than those in `read`. */
  unreadNotes: (read: string[]) => string[]
}

/** A session's one conversation, which goes on in a new child workflow each time that it is sent back. */
export class SessionAgent {
  private readonly notesRead: string[] = []
  private agent: Agent

  constructor(
    private readonly deps: ProjectDeps,
    private readonly key: string,
  ) {
    this.agent = newAgent(key, '')
  }

  get head(): string | undefined {
    return this.agent.head
  }

  open(from: { head?: string; executor?: string }): void {
    this.agent = newAgent(this.key, '', from)
  }

  /** Runs the agent as the child workflow `path`. Returns the reason if it did not finish. */
  async work(path: string, failure: SessionFailure | undefined): Promise<string | undefined> {
    const { key, deps } = this
    const notes = deps.unreadNotes(this.notesRead)
    this.notesRead.push(...notes)
    const activity = failure?.kind === 'conflict' ? 'resolving a conflict' : failure ? 'repairing' : 'working'
    deps.progress.update(key, { activity })
    try {
      const say = sessionRequest(path === key ? key : undefined, failure, notes)
      const agent = {
        ...this.agent,
        turns: 0,
        inbox: failure?.kind === 'check' ? sendingBack(this.agent, say) : [{ say }],
      }
      this.agent = await runChildAgent(deps.run, path, `${key}: ${activity}`, agent)
      return undefined
    } catch (error) {
      if (CancellationScope.current().consideredCancelled || !(error instanceof ChildWorkflowFailure))
        throw error
      return `its agent did not finish (${rootCause(error) ?? 'no reason given'})`
    }
  }
}
