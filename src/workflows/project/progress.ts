import { condition } from '@temporalio/workflow'
import type { ProjectProgress, SessionProgress } from '../../domain/project/progress.js'
import type { Ending } from '../../domain/project/session/endings.js'
import type { LiveRow, PlanView } from '../../domain/project/session/rows.js'
import { updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'

const MAX_SHOWN = 100

/** What a person sees of the sessions: the memo, and the rows of those that are under way. */
export class ProjectProgressWriter {
  private readonly live = new Set<string>()
  /** The rows as last written, where that is not `in_progress`. */
  private written = new Map<string, LiveRow['status']>()
  private view?: PlanView

  constructor(
    private readonly run: RootRun,
    private readonly root: string,
    /** Changed in place, so that it can be carried into a new history. */
    private readonly sessions: SessionProgress[],
  ) {}

  show(view: PlanView | undefined = this.view): void {
    this.view = view
    if (view) updateMemo({ project: { ...view, sessions: this.sessions } satisfies ProjectProgress })
  }

  begin(key: string): void {
    this.live.add(key)
    this.sessions.push({ key, status: 'in_progress' })
    const oldest = this.sessions.findIndex((session) => !this.live.has(session.key))
    if (this.sessions.length > MAX_SHOWN) this.sessions.splice(oldest, 1)
  }

  update(key: string, fields: Pick<SessionProgress, 'activity' | 'folder'>): void {
    this.change(key, fields)
    this.show()
  }

  end({ key, end, status, why, folder }: Ending): void {
    this.live.delete(key)
    this.written.delete(key)
    const merged = end === 'verified' || end === 'unverified'
    this.change(key, {
      status,
      verified: merged ? end === 'verified' : undefined,
      activity: why,
      folder,
    })
    this.show()
  }

  /** Keeps the rows true to what each session waits for, until `work` is done. */
  async during<Result>(work: Promise<Result>): Promise<Result> {
    let isOver = false
    const keepRows = async () => {
      for (let { resumes } = this.run; ;) {
        // A pause leaves no trace in history, yet the client has marked the rows as partial.
        await condition(() => isOver || this.run.resumes > resumes || this.isStale())
        if (isOver) return
        resumes = this.run.resumes
        await this.writeRows()
      }
    }
    const [result] = await Promise.all([work.finally(() => (isOver = true)), keepRows()])
    return result
  }

  private get rows(): LiveRow[] {
    return [...this.live].map((key) => {
      const need = this.run.waitsFor(key)
      return { key, status: need === 'answer' ? 'waiting' : need === 'resume' ? 'partial' : 'in_progress' }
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

  private change(key: string, fields: Partial<SessionProgress>): void {
    Object.assign(this.sessions.find((session) => session.key === key) ?? {}, fields)
  }
}
