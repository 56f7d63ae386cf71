import { commands } from '../../domain/commands.js'
import type { Outcome, Plan } from '../../domain/run/memo.js'
import type { Decision } from '../../domain/run/signals.js'
import { refusal } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import { repaired } from '../run/repair.js'
import type { RootRun } from '../run/root-run.js'

const MAX_NOTES = 5

export interface RecoveryState {
  session?: string
  round: number
  revision?: { hash: string; notes: string[] }
}

const REJECTED: Outcome = {
  status: 'interrupted',
  response: '',
  interrupted: { reason: 'rejected', message: 'The recovery was rejected, and nothing was changed.' },
}

/** Refuses an edited review, since its text only describes the change and is not what gets applied. */
async function review(run: RootRun, shown: Plan, continueAsNew: () => Promise<never>): Promise<Decision> {
  for (;;) {
    const decision = await run.review(shown, continueAsNew)
    if (decision.plan === undefined) return decision
    run.notice(
      `An edited recovery cannot be applied. Approve it as shown, or say what to change with \`${commands.revise}\`.`,
    )
  }
}

/** Returns the proposal to review, or the run's outcome if nothing is blocked. */
async function diagnose(run: RootRun, root: string, state: RecoveryState): Promise<Plan | Outcome> {
  const { session, round, revision } = state
  updateMemo({ phase: 'recovering' })
  const opened = await run.onHost('gather the evidence').openRecovery({ root, session, round })
  if ('refused' in opened) throw refusal(opened.refused)
  if ('nothing' in opened) return { status: 'complete', response: opened.nothing }
  state.session = opened.key
  return repaired(run, 'diagnosis', (repair) =>
    run.anywhere(`model: diagnose ${opened.key}`).proposeRecovery({ round, revision, repair }),
  )
}

/**
 * Diagnoses a blocked session, and applies the change that the user approves. `retry` lists the sessions to
 * run next.
 */
export async function recoverSession(
  run: RootRun,
  { root, state, continueAsNew }: { root: string; state: RecoveryState; continueAsNew: () => Promise<never> },
): Promise<Outcome & { retry?: string[]; rechecks?: boolean }> {
  for (; ; state.round++) {
    const { round, revision } = state
    const shown = run.planUnderReview ?? (await diagnose(run, root, state))
    if ('status' in shown) return shown
    updateMemo({ phase: 'review' })
    const { decision, notes } = await review(run, shown, continueAsNew)
    if (decision === 'reject') {
      await run.onHost('leave it blocked').dropRecovery({ root })
      return REJECTED
    }
    if (decision === 'revise') {
      state.revision = {
        hash: shown.hash,
        notes: [...(revision?.notes ?? []), notes ?? ''].slice(-MAX_NOTES),
      }
      continue
    }

    const applied = await run
      .onHost('apply the recovery')
      .applyRecovery({ root, round, hash: shown.hash, notes })
    if ('stale' in applied) {
      run.notice(`${applied.stale} The recovery was not applied.`)
      continue
    }
    // The retried sessions or the checks will supply the run's response, so emit this one as a notice.
    if (applied.retry.length > 0 || applied.rechecks) run.notice(applied.response)
    return { status: 'complete', ...applied }
  }
}
