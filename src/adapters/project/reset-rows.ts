/** Completes again the rows that something, such as `git stash`, has reset while their work stayed in the folder. */
import { sectionText } from '../../domain/project/markdown.js'
import type { ProjectPlan } from '../../domain/project/plan/index.js'
import { isOpen } from '../../domain/project/session/outcome.js'
import type { Landing, Shadow } from '../checkpoints/index.js'
import { openCtx } from './ctx.js'
import { reportLanding, type LandingSite } from './landing.js'
import { changeRows } from './records.js'
import { briefHash } from './rows.js'

/** Takes the landings out of the current tree, newest first, so that a later change does not hide an earlier one. */
async function stillPresent(shadow: Shadow, since: number): Promise<Set<string>> {
  const present = new Set<string>()
  let tree = await shadow.snapshot()
  for (const { id, from, to, at, isUndone } of (await shadow.landings.closed()).reverse()) {
    if (at < since || isUndone || from === to) continue
    if (!(await shadow.holds(tree, { from, to }))) continue
    present.add(id)
    const undone = await shadow.merge({ base: to, ours: tree, theirs: from })
    if (undone.conflicts.length === 0) tree = undone.tree
  }
  return present
}

/** Lets a session that has landed be done again. */
export async function forgetLandings({ landings }: Shadow, forgotten: Landing[]): Promise<void> {
  for (const landing of forgotten) await landings.files(landing).closed.write({ ...landing, isUndone: true })
}

/** Returns the keys of the rows that it completed. */
export async function completeResetRows(
  site: LandingSite & { uid: string },
  plan: ProjectPlan,
  running: string[],
): Promise<string[]> {
  const { root, shadow } = site
  const open = plan.sessions.filter(({ key, status }) => isOpen(status) && !running.includes(key))
  const landed = (await shadow.landings.closed(open.map(({ key }) => key))).filter(
    (each) => !each.isUndone && !each.isRepair,
  )
  if (!landed[0]) return []

  const [ctx, present] = [openCtx(root), await stillPresent(shadow, landed[0].at)]
  const keys = new Set<string>()
  for (const landing of landed) {
    const { id, key, brief } = landing
    // Another brief makes it another task, even under the same name.
    if (!present.has(id) || brief !== (await briefHash(ctx, key))) await forgetLandings(shadow, [landing])
    else {
      keys.add(key)
      const status = sectionText((await ctx.readReport(key)) ?? '', 'Status')
      if (!status?.startsWith('completed')) await reportLanding(site, landing)
    }
  }
  if (keys.size > 0)
    await changeRows(
      root,
      [...keys].map((key) => ({ key, status: 'completed' })),
      site,
    )
  return [...keys]
}
