import { existsSync } from 'node:fs'
import { openCtx } from './ctx.js'
import { restateReport, setRows, type Row } from './rows.js'

/**
 * Tells a project's files that its run was paused or cancelled, which runs no step.
 * A pause leaves no trace in history either. So whoever takes a paused project up again must send it the
 * `resume` signal, even where it is not parked: the run then writes its rows back at once.
 */
export async function markStopped(root: string): Promise<void> {
  if (!existsSync(root)) return
  const ctx = openCtx(root)
  const rows = (await ctx.readPlan()).sessions
    .filter(({ status }) => status === 'in_progress')
    .map(({ key }): Row => ({ key, status: 'partial' }))
  if (rows.length > 0) {
    const { changed } = await setRows(ctx, rows, { asking: [] })
    for (const row of changed) await restateReport(ctx, row)
  }
  const { mode = 'idle' } = await ctx.readState()
  if (mode !== 'idle') await ctx.changeState({ mode: 'idle', activeSession: '', activePhase: '' })
}
