import {
  CancellationScope,
  isCancellation,
  scheduleActivity,
  TimeoutFailure,
  workflowInfo,
  type ActivityFailure,
  type ActivityOptions,
} from '@temporalio/workflow'
import type { Activities } from '../../activities/index.js'
import { holdsRefusal } from '../../domain/run/ceiling.js'
import {
  chooseHost,
  DEFAULT_HOST_TIMEOUT,
  describeStore,
  hostGone,
  hostQueueOf,
  type HostRequirements,
  type Offer,
} from '../../domain/run/hosts.js'
import type { RunLink, StepContext } from '../../domain/run/input.js'
import type { Cause } from '../../domain/run/memo.js'
import { refusal } from './lifecycle.js'
import { addNotice, currentMemo, updateMemo } from './memo.js'
import type { ChildReport } from './signals.js'
import { STEP_OPTIONS, StepFailed, type StepPolicy } from './step.js'

/** What `Placement` needs from the `Run` that owns it. */
interface Owner {
  link(): RunLink
  updateLink(changes: Pick<RunLink, 'host' | 'storeId'>): void
  anywhere(summary: string): Activities
  park(cause: Cause, part?: string): Promise<void>
  report(report: ChildReport): void
}

type FailoverRequirements = Pick<HostRequirements, 'folder' | 'paths'>

type ResultOf<Name extends keyof Activities> = Awaited<ReturnType<Activities[Name]>>

/** Whether a step that was routed to a host failed because no worker there picked it up. */
export const hostTimedOut = (error: ActivityFailure): boolean => error.cause instanceof TimeoutFailure

function storeWarning(chosen: Offer, offers: Offer[]): string | undefined {
  const other = offers.find(({ store }) => store.id !== chosen.store.id)
  return (
    other &&
    `The run's store is ${describeStore(chosen.store)}, but the host ${other.host} uses ${describeStore(other.store)}, and will refuse the run's steps. Give every worker the same WAGGLE_STORE.`
  )
}

/**
 * On a shared queue, one host runs all of a run's steps that touch files. This chooses that host, routes steps to
 * it, and handles its loss. The hosts are asked through activities, since only they can see their disks.
 */
export class Placement {
  /**
   * Enables failover, and returns what the new host must have. Set it only on a root workflow whose folder can be
   * restored from the store.
   */
  failoverRequirements?: () => FailoverRequirements
  /** Shared by all the steps that find the host gone, so that the run moves once. */
  private moving?: Promise<boolean>

  constructor(private readonly run: Owner) {}

  /** Chooses the host of a new run, or checks the `named` one. Fails the run if no host can take it. */
  async place(requirements: Omit<HostRequirements, 'runId'>, named?: string): Promise<void> {
    const runId = this.run.link().rootId
    const placed = await this.findHost({ ...requirements, runId, needs: currentMemo().needs }, named)
    if (typeof placed === 'string') throw refusal(placed, holdsRefusal(placed) ? 'forbidden' : undefined)
    const { host, store } = placed.offer
    this.run.updateLink({ host, storeId: store.id })
    updateMemo({ host, store })
    if (placed.warning) addNotice(placed.warning)
  }

  /** The step gets half of `hostTimeout` to start. The probe in `recover` gets the other half. */
  routeTo(host: string): ActivityOptions {
    const { hostTimeout = DEFAULT_HOST_TIMEOUT } = this.run.link().settings
    return {
      taskQueue: hostQueueOf(workflowInfo().taskQueue, host),
      scheduleToStartTimeout: hostTimeout * 500,
    }
  }

  /**
   * Call after `host` did not pick up a step. Resolves when the step should be tried again: the host is back, the
   * run has failed over, or a person has resumed it. Until then the run is parked.
   */
  async recover(host: string, { giveUpOn, part }: StepPolicy): Promise<void> {
    const probe = { runId: this.run.link().rootId }
    // Probe first: all workers may have been down, and the host may be back by now.
    if ((await this.tryOn(host, 'offerHost', probe)) || (await this.failOver(host))) return
    const { taskQueue, workflowId } = workflowInfo()
    const cause = hostGone(taskQueue, host)
    if (giveUpOn?.(cause.reason)) throw new StepFailed(cause.reason, cause.message)
    const waiting = new CancellationScope()
    const hasReturned = () =>
      this.tryOn(host, 'offerHost', probe, { taskQueue: hostQueueOf(taskQueue, host) })
    await waiting
      .run(() => Promise.race([this.run.park(cause, part), hasReturned()]))
      .finally(() => waiting.cancel())
    this.run.report({ kind: 'hostReturned', workflowId })
  }

  /** Returns the chosen host's offer, or why there is none. */
  private async findHost(
    requirements: HostRequirements,
    named?: string,
  ): Promise<{ offer: Offer; warning?: string } | string> {
    const { offer: first, others } = await this.run.anywhere('find the hosts').surveyHosts(requirements)
    const isFirstCandidate = (named ?? first.host) === first.host
    const { offers, unresponsive } = await this.askHosts(
      named === undefined ? others : isFirstCandidate ? [] : [named],
      requirements,
    )
    if (named !== undefined && unresponsive.length > 0) {
      const serving = [first.host, ...others].filter((host) => host !== named).sort()
      return `The host ${named} does not answer. Start its worker, or name one of: ${serving.join(', ')}.`
    }
    if (isFirstCandidate) offers.unshift(first)
    const offer = chooseHost(offers, requirements, unresponsive)
    return typeof offer === 'string' ? offer : { offer, warning: storeWarning(offer, offers) }
  }

  /** Returns whether the run now has a host that answers. */
  private async failOver(gone: string): Promise<boolean> {
    if (this.run.link().host !== gone) return true
    const requirements = this.failoverRequirements?.()
    if (!requirements) return false
    return (this.moving ??= this.move(gone, requirements).finally(() => (this.moving = undefined)))
  }

  private async move(gone: string, requirements: FailoverRequirements): Promise<boolean> {
    const { rootId: runId, storeId } = this.run.link()
    const host = await this.findFallbackHost({ ...requirements, runId, makes: 'again' }, gone, storeId)
    if (host === undefined || host === gone) return host === gone
    const input = { runId, workspace: requirements.folder, makeWorkspace: true, modelOptional: true }
    const opened = await this.tryOn(host, 'openRun', input)
    if (!opened || 'refused' in opened) return false
    this.run.updateLink({ host })
    updateMemo({ host })
    addNotice(
      `The host ${gone} does not answer, so the run goes on at ${host}, where its folder is written again from the store.`,
    )
    return true
  }

  /** A host that uses the run's store and meets every requirement. */
  private async findFallbackHost(requirements: HostRequirements, gone: string, storeId?: string) {
    const { offer: first, others } = await this.run.anywhere('find another host').surveyHosts(requirements)
    const { offers } = await this.askHosts(
      others.filter((host) => host !== gone),
      requirements,
    )
    return [first, ...offers].find(
      ({ problem, missing, store }) => problem === undefined && missing === 0 && store.id === storeId,
    )?.host
  }

  private async askHosts(hosts: string[], requirements: HostRequirements) {
    const answers = await Promise.all(hosts.map((host) => this.tryOn(host, 'offerHost', requirements)))
    return {
      offers: answers.filter((offer) => offer !== undefined),
      unresponsive: hosts.filter((_, index) => !answers[index]),
    }
  }

  /** Runs an activity on the given host, and never parks. Undefined if it fails or the host does not answer. */
  private async tryOn<Name extends keyof Activities>(
    host: string,
    name: Name,
    input: Parameters<Activities[Name]>[0],
    routing = this.routeTo(host),
  ): Promise<ResultOf<Name> | undefined> {
    const { uid, settings } = this.run.link()
    const options = { ...STEP_OPTIONS, ...routing, summary: `ask the host ${host}` }
    try {
      return await scheduleActivity<ResultOf<Name>>(
        name,
        [input, { uid, settings } satisfies StepContext],
        options,
      )
    } catch (error) {
      if (isCancellation(error)) throw error
      return undefined
    }
  }
}
