import { condition, continueAsNew, setDefaultSignalHandler, workflowInfo } from '@temporalio/workflow'
import { isLater, type RunLink } from '../../domain/run/input.js'
import type { Answer, Question } from '../../domain/run/questions.js'
import { Run } from './run.js'
import {
  childAnswer,
  childHosts,
  childReport,
  childResume,
  childWake,
  sendSignal,
  type ChildReport,
} from './signals.js'

/** A child workflow reports its questions and parking to the root, so that a person deals with one workflow only. */
export class ChildRun extends Run {
  readonly hasNotes = false
  private readonly answers = new Map<number, Answer>()
  private tickets = 0

  constructor(link: RunLink) {
    super(link)
    // A person may signal a child from its page in the Temporal UI.
    const forwardToRoot = (name: string, payload?: unknown) =>
      this.trackSignal(sendSignal(link.rootId, name, payload))
    childAnswer.handle(({ ticket, answer }) => this.answers.set(ticket, answer), forwardToRoot)
    childResume.handle((control) => {
      if (isLater(control, this.link)) this.applyControl(control)
    }, forwardToRoot)
    childHosts.handle((hosts) => this.addHosts(hosts), forwardToRoot)
    childWake.handle(({ ticket }) => this.wake(ticket), forwardToRoot)
    setDefaultSignalHandler(forwardToRoot)
  }

  async continueAsNew(input: object): Promise<never> {
    await this.flushSignals()
    return continueAsNew({ ...input, parent: this.link })
  }

  /** People's signals go to the top-level run, so a child's history does not grow while it waits. */
  continuingAsNew<Result>(_: unknown, work: () => Promise<Result>): Promise<Result> {
    return work()
  }

  async ask(agent: string, questions: Question[]): Promise<Answer> {
    const ticket = ++this.tickets
    this.report({ kind: 'asks', workflowId: workflowInfo().workflowId, ticket, agent, questions })
    await condition(() => this.answers.has(ticket))
    return this.answers.get(ticket) ?? ''
  }

  takeNotes(): string[] {
    return []
  }

  protected report(report: ChildReport): void {
    this.trackSignal(childReport.send(this.link.rootId, report))
  }
}
