/** Points an open run at its workspace's new place, after the user has renamed or moved that folder. */
import { existsSync } from 'node:fs'
import { moveShadow } from '../../adapters/checkpoints/index.js'
import { projectRecords } from '../../adapters/project/records.js'
import { replacePath } from '../../adapters/shell/index.js'
import { claimFolder } from '../../adapters/store/claims.js'
import { runData } from '../../adapters/store/run-data.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { originEntry } from '../../temporal/origins.js'
import { isLive } from '../../temporal/workflows.js'
import type { ClientContext } from '../context.js'
import { isHeldHere } from '../runs/cluster.js'
import { sendSignal } from '../runs/signals.js'
import { readRun } from '../runs/view.js'

/** Does nothing while the run's own folder exists. Each step may be repeated, and the signal comes last. */
export const followWorkspace = (context: ClientContext, runId: string, folder: string): Promise<void> =>
  context.connected(async (server) => {
    const { env, store } = context
    const view = await readRun(server, runId)
    await context.ceiling?.require({ paths: { workspace: folder } })
    const { uid, workspace: from } = view
    if (
      !view.open ||
      uid === undefined ||
      from === undefined ||
      existsSync(from) ||
      !(await isHeldHere(view, env))
    )
      return
    const { root: to } = findWorkspace(folder, env)
    if (view.kind === 'research')
      throw new WaggleError(`Research goes on from its folder. Cancel ${runId}, and continue it there.`, {
        next: commands.continueResearch(to),
      })

    if (!view.isolated) await claimFolder(store, to, { runId, uid }, (claim) => isLive(server, claim))
    await moveShadow(from, to, env)
    await runData(store, uid).changeSpecs(({ workspace: { copy, ...workspace }, ...spec }) => ({
      ...spec,
      system: replacePath(spec.system, from, to),
      workspace: copy
        ? { ...workspace, copy: { ...copy, of: to } }
        : { ...workspace, root: replacePath(workspace.root, from, to) },
    }))
    const approved = await projectRecords(from, { store, uid }).approvedChecks.read()
    if (approved) await projectRecords(to, { store, uid }).approvedChecks.write(approved)
    const origin = await originEntry(store, uid).read()
    if (origin) await originEntry(store, uid).write({ ...origin, workspace: to })
    await sendSignal(context, server, view, 'resume', { workspace: to })
  })
