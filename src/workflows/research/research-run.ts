import { workflowInfo } from '@temporalio/workflow'
import type { At } from '../../activities/research/ledger.js'
import type { ResearchRequest } from '../../domain/research/input.js'
import type { ResearchStatus } from '../../domain/research/ledger/index.js'
import type { ResearchProgress } from '../../domain/research/progress.js'
import type { Phase } from '../../domain/research/ledger/session-json.js'
import type { SourceConfig } from '../../domain/research/sources.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Question } from '../../domain/run/questions.js'
import { refusal } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import { StepFailed } from '../run/run.js'
import type { Carried, RootRun } from '../run/root-run.js'

export interface ResearchState {
  query: string
  standing: ResearchStatus
  sources: SourceConfig
  /** What this pass's tasks read, beyond what they fetch themselves. */
  material?: { corpus?: string; sourceIds: string[] }
  /** The context of each continuation that waits. */
  queue: string[]
  /** Another pass is due with no context: the brief asks for one, or failed research is taken up. */
  wantsMore: boolean
  /** What the model has asked about the brief, and then the answer. */
  clarifying?: { ask: Question[]; answered?: string }
  /** For the next planner. */
  notes: string[]
  /** How the latest pass of this run ended. */
  ending?: { report: NonNullable<ResearchProgress['report']>; response: string }
}

/** For a step whose input is the user's: a fault in it throws `StepFailed`, where it would park the run. */
export const ON_BAD_INPUT = { giveUpOn: (reason: string) => reason === 'setup' }

/** The sources that only some hosts may have. */
const filesOf = (sources?: SourceConfig): string[] =>
  [...(sources?.paths ?? []), ...(sources?.databases ?? [])].filter((source) => source.startsWith('/'))

/** One piece of research, as its workflow holds it. The findings are in the store and the folder, never here. */
export class ResearchRun {
  private constructor(
    readonly run: RootRun,
    readonly input: ResearchRequest,
    private readonly workspace: WorkspaceRef,
    readonly state: ResearchState,
  ) {
    updateMemo({ task: state.query })
    run.standInNeeds = () => {
      // Once the files are read the store holds their text, until a continuation reads them again.
      const areRead = state.material !== undefined && state.queue.length === 0 && !state.wantsMore
      const paths = filesOf(areRead ? { ...state.sources, paths: [] } : state.sources)
      return { folder: workspace.root, paths }
    }
  }

  static async open(
    run: RootRun,
    input: ResearchRequest,
    queue: string[],
    carried?: Carried<ResearchState>,
  ): Promise<ResearchRun> {
    const { question, brief, depth, sources, out, host } = input
    const makeWorkspace = question !== undefined || brief !== undefined
    const workspace = await run.open({ workspace: out, host }, carried, {
      modelOptional: true,
      makeWorkspace,
      paths: filesOf(sources),
    })
    if (carried) return new ResearchRun(run, input, workspace, carried.state)

    const { waiting, briefAsks, ...opened } = await run
      .onHost('look at the folder', ON_BAD_INPUT)
      .openResearch({
        dir: workspace.root,
        runId: workflowInfo().workflowId,
        question,
        brief,
        depth,
        sources,
      })
      .catch((error: unknown) => {
        throw error instanceof StepFailed ? refusal(error.message) : error
      })
    queue.unshift(...waiting)
    const wantsMore = briefAsks || opened.standing.phase === 'failed'
    return new ResearchRun(run, input, workspace, { ...opened, queue, wantsMore, notes: [] })
  }

  get at(): At {
    return { dir: this.workspace.root, revision: this.state.standing.revision }
  }

  get phase(): Phase {
    return this.state.standing.phase
  }

  get hasModel(): boolean {
    return this.run.settings.model !== undefined
  }

  /** Takes what a step changed, and shows it in the memo. */
  update(changes: Partial<ResearchStatus>, running: ReadonlySet<string> = new Set()): void {
    this.state.standing = { ...this.state.standing, ...changes }
    const { phase, pass, round, maxRounds, coverage, target, tasks } = this.state.standing
    updateMemo({
      phase,
      research: {
        dir: this.at.dir,
        pass,
        round,
        maxRounds,
        coverage,
        target,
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

  /** For work that does not change the ledger, so that a new history can simply begin it again. */
  continuingAsNew<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.run.continuingAsNew(() => this.continueAsNew(), work)
  }
}
