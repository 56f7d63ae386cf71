import { existsSync } from 'node:fs'
import { openCtx } from './ctx.js'
import { updateReportStatus, setRows, type SessionUpdate } from './rows.js'

/**
 * Updates a project's files after a pause or a cancel, since neither runs a step that could.
 * Whoever resumes a paused project must send it the `resume` signal, even if it is not parked,
 * so that the run marks its sessions as in progress again.
 */
export async function markStopped(root: string): Promise<void> {
  if (!existsSync(root)) return
  const ctx = openCtx(root)
  const rows = (await ctx.readPlan()).sessions
    .filter(({ status }) => status === 'in_progress')
    .map(({ key }): SessionUpdate => ({ key, status: 'partial' }))
  if (rows.length > 0) {
    const { changed } = await setRows(ctx, rows, { asking: [] })
    for (const row of changed) await updateReportStatus(ctx, row)
  }
  const { mode = 'idle' } = await ctx.readState()
  if (mode !== 'idle') await ctx.changeState({ mode: 'idle', activeSession: '', activePhase: '' })
}
