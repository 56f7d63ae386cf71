import { condition } from '@temporalio/workflow'
import { FAILS_AT_THE_END } from '../../domain/checks/remarks.js'
import type { ProjectProgress, SessionProgress } from '../../domain/project/progress.js'
import type { SessionOutcome } from '../../domain/project/session/outcome.js'
import type { ActiveRow, PlanView } from '../../domain/project/session/rows.js'
import { updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'

const MAX_SESSIONS_IN_MEMO = 100

/** Publishes the sessions' progress to the memo, and to the plan's rows for those that are running. */
export class ProjectProgressWriter {
  private readonly active = new Set<string>()
  /** The status last written for each row. A missing key means `in_progress`. */
  private written = new Map<string, ActiveRow['status']>()
  private view?: PlanView
  /** The sessions whose checks failed on the final tree, until the run's verdicts are in. */
  failing: string[] = []

  constructor(
    private readonly run: RootRun,
    private readonly root: string,
    /** Mutated in place, so that it is part of the state passed to continue-as-new. */
    private readonly sessions: SessionProgress[],
  ) {}

  show(view: PlanView | undefined = this.view): void {
    this.view = view
    const sessions = this.sessions.map((session) =>
      session.verified && this.failing.includes(session.key)
        ? { ...session, verified: false, remarks: [FAILS_AT_THE_END, ...session.remarks] }
        : session,
    )
    if (view) updateMemo({ project: { ...view, sessions } satisfies ProjectProgress })
  }

  begin(key: string): void {
    this.active.add(key)
    this.list(key)
    this.change(key, { status: 'in_progress', verified: undefined })
  }

  update(key: string, fields: Pick<SessionProgress, 'activity' | 'folder'>): void {
    this.change(key, fields)
    this.show()
  }

  end({ key, end, status, why, folder, remarks = [] }: SessionOutcome): void {
    this.active.delete(key)
    this.written.delete(key)
    this.list(key)
    const merged = end !== 'blocked' && end !== 'withdrawn'
    this.change(key, {
      status,
      verified: merged ? end === 'verified' : undefined,
      activity: why,
      folder,
      remarks,
    })
    this.show()
  }

  /** Until `work` settles, updates a session's row whenever it starts or stops waiting for an answer or a resume. */
  async syncRowsDuring<Result>(work: Promise<Result>): Promise<Result> {
    let isDone = false
    const syncRows = async () => {
      for (let { resumes } = this.run; ;) {
        // Rewrite the rows after every resume: a pause is not in the history, but the client has marked
        // them `partial`.
        await condition(() => isDone || this.run.resumes > resumes || this.isStale())
        if (isDone) return
        resumes = this.run.resumes
        await this.writeRows()
      }
    }
    const [result] = await Promise.all([work.finally(() => (isDone = true)), syncRows()])
    return result
  }

  private get rows(): ActiveRow[] {
    return [...this.active].map((key) => {
      const waitingFor = this.run.waitsFor(key)
      return {
        key,
        status: waitingFor === 'answer' ? 'waiting' : waitingFor === 'resume' ? 'partial' : 'in_progress',
      }
    })
  }

  private isStale(): boolean {
    return this.rows.some(({ key, status }) => status !== (this.written.get(key) ?? 'in_progress'))
  }

  private async writeRows(): Promise<void> {
    const { root, rows } = this
    this.written = new Map(rows.map(({ key, status }) => [key, status]))
    for (const { key, status } of rows) this.change(key, { status })
    this.show(await this.run.onHost('update the plan').markSessions({ root, rows }))
  }

  private list(key: string): void {
    if (this.sessions.some((session) => session.key === key)) return
    this.sessions.push({ key, status: 'in_progress', remarks: [] })
    const oldest = this.sessions.findIndex((session) => !this.active.has(session.key))
    if (this.sessions.length > MAX_SESSIONS_IN_MEMO) this.sessions.splice(oldest, 1)
  }

  private change(key: string, fields: Partial<SessionProgress>): void {
    Object.assign(this.sessions.find((session) => session.key === key) ?? {}, fields)
  }
}
