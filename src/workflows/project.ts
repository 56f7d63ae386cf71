import { goalOf, projectInputSchema, sourcesIn, type ProjectInput } from '../domain/project/input.js'
import type { WorkspaceRef } from '../domain/run/input.js'
import type { Outcome } from '../domain/run/memo.js'
import { planProject, type PlanningState } from './project/planning.js'
import { recoverSession, type RecoveryState } from './project/recovery.js'
import { runSessions, type RunningState } from './project/running.js'
import { runToEnd, readInput, refusal } from './run/lifecycle.js'
import { updateMemo } from './run/memo.js'
import { RootRun, type Carried } from './run/root-run.js'

interface PinningState {
  /** The plan's goal, once its checks are under review. */
  goal?: string
}

/** The stage that a project run is in. After a recovery, `only` lists the sessions that may start. */
type Stage = { only?: string[] } & (
  | { recovering: RecoveryState }
  | { goal: string; planning?: PlanningState }
  | { pinning: PinningState }
  | { running: RunningState }
)

const REJECTED: Outcome = {
  status: 'interrupted',
  response: '',
  interrupted: { reason: 'rejected', message: 'The plan was rejected, and no session was started.' },
}

/** Goal → DAG of sessions → review → sessions in parallel → verify → merge. `action` selects a part of that. */
export async function project(rawInput: ProjectInput, carried?: Carried<Stage>): Promise<Outcome> {
  const input = readInput(projectInputSchema, rawInput)
  const run = new RootRun(input, carried)
  const { action = 'run', session } = input
  const goal = goalOf(input)
  const paths = sourcesIn(input).map((path) => (path.startsWith('/') ? path : `${input.workspace}/${path}`))

  return runToEnd(run, goal ?? `project ${action} ${session ?? ''}`, async () => {
    const needsPlanning = goal !== undefined && (input.action ?? 'plan') === 'plan'
    // A plan with nothing left to start needs no model.
    const workspace = await run.open(input, carried, {
      modelOptional: !needsPlanning && action !== 'recover',
      ...(paths.length > 0 && { paths, planFrom: paths }),
    })
    const { root } = workspace
    const initialStage: Stage = needsPlanning
      ? { goal }
      : action === 'recover'
        ? { recovering: { session, round: 1 } }
        : { pinning: {} }
    let stage = carried?.state ?? initialStage
    const continueAsNew = (changes?: object) => run.continueAsNew(input, workspace, { ...stage, ...changes })

    while (!('running' in stage)) {
      const { only } = stage
      if ('recovering' in stage) {
        const {
          retry = [],
          rechecks,
          ...outcome
        } = await recoverSession(run, {
          root,
          state: stage.recovering,
          continueAsNew,
        })
        if (outcome.status !== 'complete' || (retry.length === 0 && !rechecks)) return outcome
        stage = { only: retry, pinning: {} }
      } else if ('goal' in stage) {
        const outcome = await plan(run, input, workspace, stage, continueAsNew)
        if (outcome.status !== 'complete' || action === 'plan') return outcome
        stage = { only, pinning: {} }
      } else {
        const verdict = await pinChecks(run, { root, commit: input.commit }, stage.pinning, continueAsNew)
        if (verdict === 'rejected') return REJECTED
        const allowance = action === 'next' ? 1 : undefined
        stage =
          verdict === 'pinned'
            ? { running: { only, allowance, sessions: [], notes: [] } }
            : { only, ...verdict }
      }
    }
    return runSessions(run, { root, input, state: stage.running, continueAsNew })
  })
}

async function plan(
  run: RootRun,
  input: ProjectInput,
  workspace: WorkspaceRef,
  { goal, planning }: { goal: string; planning?: PlanningState },
  continueAsNew: (changes: { planning: PlanningState }) => Promise<never>,
): Promise<Outcome> {
  const { systemPrompt, disableAskUser } = input
  const outcome = await planProject(run, {
    workspace,
    goal,
    systemPrompt,
    disableAskUser,
    carried: planning,
    continueAsNew: (state) => continueAsNew({ planning: state }),
  })
  if (outcome.status === 'complete')
    await run.onHost('trust the approved checks').trustChecks({ root: workspace.root })
  return outcome
}

/** Pins the checks, after a review of any that are not yet approved. On `revise`, returns the goal to plan again. */
async function pinChecks(
  run: RootRun,
  target: { root: string; commit?: boolean },
  state: PinningState,
  continueAsNew: () => Promise<never>,
): Promise<'pinned' | 'rejected' | { goal: string }> {
  for (let approved: string | undefined; ;) {
    let shown = run.planUnderReview
    if (!shown) {
      const opened = await run.onHost('read the plan and pin its checks').openProject({ ...target, approved })
      if ('refused' in opened) throw refusal(opened.refused)
      if ('pinned' in opened) return 'pinned'
      shown = opened.review
      state.goal = opened.goal
    }

    updateMemo({ phase: 'review' })
    const { decision, notes, plan: edited } = await run.review(shown, continueAsNew)
    if (decision === 'reject') return 'rejected'
    if (notes !== undefined) run.leaveNote(notes)
    if (decision === 'revise') return { goal: state.goal ?? '' }
    if (edited === undefined) approved = shown.hash
    else run.notice('This approval cannot include an edit. Save the edit in .ctx, then approve.')
  }
}
