import type { JsonObject } from '../domain/agent/output.js'
import { parseInput, WaggleError } from '../domain/errors.js'
import type { RunEvent } from '../domain/run/events.js'
import type { Answer } from '../domain/run/questions.js'
import { settingsOf, settingsSchema, type Settings } from '../domain/run/settings.js'
import type { AskUser } from '../domain/run/signals.js'
import type { ClientContext } from './context.js'
import { SEND_KEYS, type SendOptions } from './conversation/options.js'
import { readEvents, type EventOptions } from './follow/events.js'
import { FOLLOWER_KEYS, type Follower } from './follow/follower.js'
import { waitForRun } from './follow/wait.js'
import { requireKnownKeys, SETTING_KEYS } from './options.js'
import type { ProjectOverview } from './project/overview.js'
import type { SessionDetail, SessionDiff } from './project/session.js'
import type { ResearchOverview } from './research/overview.js'
import type { RunDiff } from './rewind/history.js'
import {
  REWIND_KEYS,
  type RewindOptions,
  type RewindResult,
  type UndoRewindOptions,
} from './rewind/options.js'
import type { RewindPreview, StepRef } from './rewind/preview.js'
import type { Lineage } from './runs/lineage.js'
import { cancel, pause, replyAndGoOn, resume } from './runs/control.js'
import { sendAnswer, sendDecision, type PlanDecision } from './runs/replies.js'
import { readResult, type RunResult, type StatusOptions } from './runs/result.js'
import type { Review } from './runs/review.js'
import { readSteps, type StepRecord } from './runs/steps.js'
import { readRun } from './runs/view.js'
import { RunAttachment } from './workers/attachment.js'
import { requireResumable } from './workers/resume.js'
import { withParsedOutput } from './start/output.js'
import type { WholeCall } from './transcript/call.js'
import type { TranscriptOptions, TranscriptPage } from './transcript/index.js'

export interface ReplyOptions {
  /** False only records the reply. Otherwise this process serves the run from here on, if no other does. */
  resume?: boolean
}

/** One run, from any process. A handle holds nothing open, and its methods throw `not_found` for an unknown id. */
export class RunHandle<Output = JsonObject> {
  /** The run's id, which is its workflow id. */
  readonly id: string
  readonly #context: ClientContext
  readonly #outputSchema: unknown

  /** @internal */
  constructor(context: ClientContext, id: string, outputSchema?: unknown) {
    this.#context = context
    this.#outputSchema = outputSchema
    this.id = id
  }

  /** Where the run stands now. */
  status(options: StatusOptions = {}): Promise<RunResult<Output>> {
    return this.#context.connected(async (server) => {
      const result = await readResult(this.#context, server, await readRun(server, this.id), options)
      return withParsedOutput(result, this.#outputSchema)
    })
  }

  /** Resolves when the run ends, parks, needs a person, or has no worker. */
  async wait(options: Follower = {}): Promise<RunResult<Output>> {
    requireKnownKeys('wait', options, FOLLOWER_KEYS)
    await RunAttachment.during(this.#context, this.id, async (attachment, server) => {
      const view = await readRun(server, this.id)
      if (!view.open) attachment.lastSeen = view
      else
        await waitForRun(this.#context, attachment, view, options, { eventsFrom: 'now', mayTakeOver: false })
    })
    return this.status()
  }

  /** The past, then each event as it happens, until the run ends. */
  async *events(options: EventOptions = {}): AsyncGenerator<RunEvent, void> {
    requireKnownKeys('events', options, ['after', 'signal', 'fromNow', 'onOpen'])
    yield* readEvents(this.#context, this.id, options)
  }

  /** Each model call of each agent with its tool calls, oldest first. */
  steps(): Promise<StepRecord[]> {
    return this.#context.connected(async (server) =>
      readSteps(this.#context.store, await readRun(server, this.id)),
    )
  }

  /** @internal The latest steps of one conversation. It reads only those, however long the run is. */
  async transcript(options: TranscriptOptions = {}): Promise<TranscriptPage> {
    return (await import('./transcript/index.js')).readPage(this.#context, this.id, options)
  }

  /** @internal The whole of one call, by the `callId` of its events. */
  async call(callId: string): Promise<WholeCall> {
    return (await import('./transcript/call.js')).readCall(this.#context, this.id, callId)
  }

  /** @internal The runs before and after this one, and the step that its files were rewound to. */
  async lineage(): Promise<Lineage> {
    return (await import('./runs/lineage.js')).readLineage(this.#context, this.id)
  }

  /** @internal What a rewind to just before this step would do. It changes nothing. */
  async previewRewind(step: StepRef): Promise<RewindPreview> {
    return (await import('./rewind/preview.js')).previewRewind(this.#context, this.id, step)
  }

  /** Gives the run's verdict, or throws its refusal. */
  async answer(
    answer: Answer,
    options: ReplyOptions & Pick<AskUser, 'questionId' | 'asNote'> = {},
  ): Promise<string> {
    requireKnownKeys('answer', options, ['questionId', 'asNote', 'resume'])
    return this.#reply(options, () =>
      sendAnswer(this.#context, this.id, { answer, questionId: options.questionId, asNote: options.asNote }),
    )
  }

  /** @internal The plan that waits for review, if any, with the one before it. */
  async pendingReview(): Promise<Review | undefined> {
    return (await import('./runs/review.js')).readReview(this.#context, this.id)
  }

  /** Approves, revises or rejects the plan. Gives the run's verdict, or throws its refusal. */
  async review(decision: PlanDecision, options: ReplyOptions = {}): Promise<string> {
    requireKnownKeys('review', decision, ['decision', 'planHash', 'notes', 'plan'])
    requireKnownKeys('review', options, ['resume'])
    return this.#reply(options, () => sendDecision(this.#context, this.id, decision))
  }

  /**
   * Gives the handle of the run that takes the text. To an open run it is a note, the answer to its question or a
   * revision of its plan. A finished agent gets a follow-up, and research a continuation.
   */
  async send(text: string, options: SendOptions = {}): Promise<RunHandle> {
    requireKnownKeys('send', options, SEND_KEYS)
    const { send } = await import('./conversation/send.js')
    return new RunHandle(this.#context, await send(this.#context, this.id, text, options))
  }

  /** Stops the run's work until `resume`, whichever process serves it. */
  async pause(options?: StatusOptions): Promise<RunResult<Output>> {
    await pause(this.#context, this.id)
    return this.status(options)
  }

  /** Resolves once the run is served, by this process if no other does. `settings` change the run's own. */
  async resume(settings: Settings = {}, options?: StatusOptions): Promise<RunResult<Output>> {
    requireKnownKeys('resume', settings, SETTING_KEYS)
    await resume(this.#context, this.id, settingsOf(parseInput(settingsSchema, settings, 'settings')))
    return this.status(options)
  }

  /** @internal Throws where `resume` would, so that a front end can check before it sends a reply. */
  requireResumable(settings: Settings = {}): Promise<void> {
    return requireResumable(this.#context, this.id, settings)
  }

  /** Ends the run for good. */
  async cancel(options?: StatusOptions): Promise<RunResult<Output>> {
    await cancel(this.#context, this.id)
    return this.status(options)
  }

  /** What the run itself changed in its folder. */
  async diff(): Promise<RunDiff> {
    return (await import('./rewind/history.js')).diffRun(this.#context, this.id)
  }

  /** @internal The patch of one call, by the `callId` of its events. Empty if the call changed no file. */
  async callDiff(callId: string): Promise<string> {
    return (await import('./rewind/call-diff.js')).diffCall(this.#context, this.id, callId)
  }

  /** @internal The files of `diff`, with no patch. Undefined where they are not known. */
  async changedFiles(): Promise<RunDiff['files'] | undefined> {
    const { changedFiles } = await import('./rewind/history.js')
    return changedFiles(this.#context, this.id).catch((error: unknown) => {
      if (!(error instanceof WaggleError)) throw error
      return undefined
    })
  }

  /** @internal A project's sessions with their dependencies, and its merge queue. */
  async project(): Promise<ProjectOverview> {
    return (await import('./project/overview.js')).readOverview(this.#context, this.id)
  }

  /** @internal One session of a project, by its key. */
  async session(key: string): Promise<SessionDetail> {
    return (await import('./project/session.js')).readSession(this.#context, this.id, key)
  }

  /** @internal What one session changed, whether or not that has landed. */
  async sessionDiff(key: string): Promise<SessionDiff> {
    return (await import('./project/session.js')).diffSession(this.#context, this.id, key)
  }

  /** @internal Abandons the run's plan or, with `archive`, archives that phase. Throws if the folder has another by now. */
  async changePlan(change: 'abandon' | { archive: string }): Promise<void> {
    const root = await (await import('./project/own-plan.js')).ownPlanFolder(this.#context, this.id)
    const { abandonProject, archiveProjectPhase } = await import('./project/index.js')
    if (change === 'abandon') await abandonProject(this.#context, root)
    else await archiveProjectPhase(this.#context, change.archive, root)
  }

  /** @internal The rounds, questions, claims and report of research. */
  async research(): Promise<ResearchOverview> {
    return (await import('./research/overview.js')).readResearch(this.#context, this.id)
  }

  /** Takes back the run's changes after a step, and keeps yours. With an `instruction`, forks the run there. */
  async rewind(options: RewindOptions): Promise<RewindResult> {
    requireKnownKeys('rewind', options, REWIND_KEYS)
    return (await import('./rewind/index.js')).rewindRun(this.#context, this.id, options)
  }

  /** Undoes the run's last rewind that still stands. */
  async undoRewind(options: UndoRewindOptions = {}): Promise<RewindResult> {
    requireKnownKeys('undoRewind', options, ['onClash'])
    return (await import('./rewind/index.js')).undoRewind(this.#context, this.id, options)
  }

  #reply({ resume = true }: ReplyOptions, send: () => Promise<string>): Promise<string> {
    return resume ? replyAndGoOn(this.#context, this.id, send) : send()
  }
}
