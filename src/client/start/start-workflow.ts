/** Puts a run on the server. */
import { randomUUID } from 'node:crypto'
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client'
import { redactor, withoutSecretsIn } from '../../adapters/secrets.js'
import { pageOf, runPage } from '../../adapters/services.js'
import { requireUnclaimed } from '../../adapters/store/claims.js'
import { lastTurnIn } from '../../adapters/store/turns.js'
import { storeImages } from '../../adapters/store/images.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { oversizedFields } from '../../domain/run/fit-memo.js'
import { MEMO_FORMAT, memoSettings, type Memo } from '../../domain/run/memo.js'
import { oneLine } from '../../domain/text.js'
import type { ClientContext } from '../context.js'
import { hostNeedsQueue, requireDeliverable } from '../runs/cluster.js'
import type { Launch } from './launch.js'
import { endpointOf } from './preflight.js'
import type { Server } from '../../temporal/index.js'
import { needsOf } from '../../worker/toolbox.js'
import { isLive } from '../../temporal/workflows.js'

/** Thrown where another run has the id. */
class IdInUse extends WaggleError {
  constructor(runId: string) {
    super(`Run ${runId} is still open. Resume it, or choose another id.`, {
      code: 'conflict',
      next: commands.resume(runId),
    })
  }
}

/** Gives the uid of the new run. */
export async function startWorkflow(
  server: Server,
  { env, store, toolbox, queue, cluster, service }: ClientContext,
  {
    runId,
    kind,
    task,
    input,
    folder,
    signal,
    needsUnusedId,
    images = [],
    planSources,
  }: Launch & { runId: string },
): Promise<string> {
  if (input.host !== undefined && !cluster) throw hostNeedsQueue()
  const { model, uid = randomUUID() } = input
  const workspace = folder ?? input.workspace
  const isolated = 'isolated' in input && input.isolated === true
  const redact = redactor(env)
  const memo: Memo = {
    format: MEMO_FORMAT,
    status: 'running',
    task: oneLine(redact(task), 300),
    uid,
    workspace,
    follows: input.turn?.follows,
    page: service?.url ? runPage(service.url, runId) : await pageOf(env, runId, workspace),
    ...(isolated && { isolated }),
    ...memoSettings(input),
    needs: { ...needsOf(toolbox), endpoint: cluster ? undefined : endpointOf(model, env) },
  }
  // The workflow starts from this memo, so it would never learn the whole of an excerpt.
  const tooLarge = [...oversizedFields(memo).keys()].map((name) =>
    name === 'needs' ? 'tools, agents and models' : name,
  )
  if (tooLarge.length > 0)
    throw new WaggleError(
      `The names of the run's ${tooLarge.join(', ')} are too long for Temporal's memo. Use fewer or shorter ones.`,
    )
  const options = {
    workflowId: runId,
    taskQueue: queue,
    workflowIdReusePolicy: needsUnusedId ? ('REJECT_DUPLICATE' as const) : undefined,
    args: [withoutSecretsIn({ ...input, uid, host: input.host ?? cluster?.host }, redact)],
    memo: withoutSecretsIn(memo, String),
    staticSummary: oneLine(memo.task, 120),
    // How long a run waits when its worker is killed in the middle of a workflow task.
    workflowTaskTimeout: '5 seconds' as const,
  }
  if (workspace !== undefined && !cluster && !isolated) {
    await requireUnclaimed(store, workspace, async (claim) =>
      (signal ?? needsUnusedId) && claim.runId === runId ? false : isLive(server, claim),
    )
  }
  await requireDeliverable(server, store, queue, [input, signal], images.length > 0)
  await storeImages(store, uid, images)
  if (planSources) {
    const { storedSources } = await import('../../adapters/project/sources.js')
    await storedSources(store, uid).write(planSources)
  }
  const { workflow } = server.client
  try {
    if (signal) {
      const signalArgs = [withoutSecretsIn(signal.payload, redact)]
      await workflow.signalWithStart(kind, { ...options, signal: signal.name, signalArgs })
    } else {
      await workflow.start(kind, options)
    }
  } catch (error) {
    throw error instanceof WorkflowExecutionAlreadyStartedError ? new IdInUse(runId) : error
  }
  if (workspace !== undefined && (kind === 'agentRun' || kind === 'planAndExecute')) {
    const turn = { runId, uid, task: memo.task, startedAt: new Date().toISOString() }
    // The run has started, so a failure to record this must not look like its failure.
    await lastTurnIn(store, workspace)
      .write(turn)
      .catch(() => undefined)
  }
  return uid
}
