import { workflowInfo } from '@temporalio/workflow'
import type { LedgerRef } from '../../activities/research/ledger.js'
import type { ResearchRequest } from '../../domain/research/input.js'
import type { ResearchStatus } from '../../domain/research/ledger/index.js'
import type { ResearchProgress } from '../../domain/research/progress.js'
import type { ResearchPhase } from '../../domain/research/ledger/session-json.js'
import type { SourceConfig } from '../../domain/research/sources.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Question } from '../../domain/run/questions.js'
import { refusal } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import { StepFailed } from '../run/step.js'
import type { Carried, RootRun } from '../run/root-run.js'

export interface ResearchState {
  query: string
  /** The ledger's status, as of the latest activity. */
  standing: ResearchStatus
  sources: SourceConfig
  /** The sources read at the start of this pass, which all its tasks share. */
  material?: { corpus?: string; sourceIds: string[] }
  /** The context of each queued continuation. */
  queue: string[]
  /** True if another pass is due without new context: the brief requests one, or failed research is retried. */
  wantsMore: boolean
  /** True if the folder has claims that the judge failed on, which this run should judge. */
  hasUnjudged?: boolean
  /** The model's clarifying question about the brief, and the user's answer. */
  clarifying?: { ask: Question[]; answered?: string }
  /** The user's notes for planning the next round. */
  notes: string[]
  /** The report and response of this run's latest pass. */
  ending?: { report: NonNullable<ResearchProgress['report']>; response: string }
}

/** Step options that throw `StepFailed` on invalid user input instead of parking the run. */
export const FAIL_ON_BAD_INPUT = { giveUpOn: (reason: string) => reason === 'setup' }

/** The local paths among the sources, which only some hosts may have. */
const localPathsOf = (sources?: SourceConfig): string[] =>
  [...(sources?.paths ?? []), ...(sources?.databases ?? [])].filter((source) => source.startsWith('/'))

/** The workflow's state for one research. Findings are kept in the store and the folder, never here. */
export class ResearchRun {
  private constructor(
    readonly run: RootRun,
    readonly input: ResearchRequest,
    private readonly workspace: WorkspaceRef,
    readonly state: ResearchState,
  ) {
    updateMemo({ task: state.query })
    run.placement.failoverRequirements = () => {
      // Once the files are read the store holds their text, until a continuation reads them again.
      const areRead = state.material !== undefined && state.queue.length === 0 && !state.wantsMore
      const paths = localPathsOf(areRead ? { ...state.sources, paths: [] } : state.sources)
      return { folder: workspace.root, paths }
    }
  }

  static async open(
    run: RootRun,
    input: ResearchRequest,
    queue: string[],
    carried?: Carried<ResearchState>,
  ): Promise<ResearchRun> {
    const { question, brief, depth, sources, out, host, notices } = input
    const makeWorkspace = question !== undefined || brief !== undefined
    const workspace = await run.open({ workspace: out, host, notices }, carried, {
      modelOptional: true,
      makeWorkspace,
      paths: localPathsOf(sources),
      sources,
    })
    if (carried) return new ResearchRun(run, input, workspace, carried.state)

    const { waiting, briefAsks, ...opened } = await run
      .onHost('open the research folder', {
        giveUpOn: (reason) => reason === 'setup' || reason === 'forbidden',
      })
      .openResearch({
        dir: workspace.root,
        runId: workflowInfo().workflowId,
        question,
        brief,
        depth,
        sources,
      })
      .catch((error: unknown) => {
        if (!(error instanceof StepFailed)) throw error
        throw refusal(error.message, error.reason === 'forbidden' ? error.reason : undefined)
      })
    queue.unshift(...waiting)
    const wantsMore = briefAsks || opened.standing.phase === 'failed'
    return new ResearchRun(run, input, workspace, { ...opened, queue, wantsMore, notes: [] })
  }

  get status(): ResearchStatus {
    return this.state.standing
  }

  get ledgerRef(): LedgerRef {
    return { dir: this.workspace.root, revision: this.status.revision }
  }

  get phase(): ResearchPhase {
    return this.status.phase
  }

  get hasModel(): boolean {
    return this.run.settings.model !== undefined
  }

  /** Merges an activity's result into the status, and updates the memo. */
  update(changes: Partial<ResearchStatus>, running: ReadonlySet<string> = new Set()): void {
    this.state.standing = { ...this.status, ...changes }
    const { phase, pass, round, maxRounds, coverage, target, questions, answered, tasks } = this.status
    updateMemo({
      phase,
      research: {
        dir: this.ledgerRef.dir,
        pass,
        round,
        maxRounds,
        coverage,
        target,
        questions,
        answered,
        tasks: tasks.map(({ id, status, description }) => ({
          id,
          status: running.has(id) ? 'running' : status,
          description,
        })),
        extractive: !this.hasModel,
        report: this.state.ending?.report,
      },
    })
  }

  continueAsNew(): Promise<never> {
    // The question, brief and sources are in the ledger by now, and can be large.
    const { out, depth, planOnly } = this.input
    return this.run.continueAsNew({ out, depth, planOnly }, this.workspace, this.state)
  }

  /** For work that does not change the ledger, and so can simply start again after continue-as-new. */
  continuingAsNew<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.run.continuingAsNew(() => this.continueAsNew(), work)
  }
}
