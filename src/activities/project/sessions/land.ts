import { openBranch, type Landing, type Shadow } from '../../../adapters/checkpoints/index.js'
import { hashOf } from '../../../adapters/hash.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { land } from '../../../adapters/project/landing.js'
import { projectRecords } from '../../../adapters/project/records.js'
import { briefHash, objectiveOf } from '../../../adapters/project/rows.js'
import { cannotFail } from '../../../domain/checks/cannot-fail.js'
import { objectionIn, REMARKS } from '../../../domain/checks/remarks.js'
import { remarksOnTests } from '../../../domain/checks/weakened.js'
import type { SessionOutcome } from '../../../domain/project/session/outcome.js'
import { oneLine, paragraphs } from '../../../domain/text.js'
import { keepUnlanded, treesOfLanding, type Candidate } from '../../shared/candidates.js'
import { shadowFor } from '../../shared/checkpoints.js'
import type { Step } from '../../step/context.js'
import { verdictEntry } from './queue.js'
import { lastReply, whyWithdrawn, type SessionStep } from './records.js'

/** `number` is that of the step that checked the candidate. */
interface LandingRequest extends SessionStep {
  candidate: Omit<Candidate, 'changeId'>
  commit?: boolean
  /** What only the workflow knows against the pass. */
  remarks: string[]
  /** Lands although the user has edited other files since the check began. The final checks cover those. */
  despiteEdits: boolean
}

/** `moved` names what has changed in the workspace since the check. `shares`: later checks get its overlay. */
export type Landed = { ending: SessionOutcome; shares: boolean } | { moved: string } | { stop: string }

async function commitFor({ root, key, mends }: SessionStep, step: Step): Promise<Landing['commit']> {
  const ref = (await projectRecords(root, step).start.read())?.ref
  // Parks the run before any file changes, if the commit could not follow.
  await openBranch(root, step.env, ref)
  const objective = oneLine((await objectiveOf(openCtx(root), key)) ?? '', 500)
  return { ref, message: mends ? `Repair ${key}` : paragraphs(`Complete ${key}`, objective) }
}

async function verdictOn(shadow: Shadow, id: string, request: LandingRequest, step: Step) {
  const { root, key, candidate } = request
  const { from, tree, own } = candidate
  const pinned = await projectRecords(root, step).pinnedChecks.require()
  const verdict = await verdictEntry(request, key, step).read()
  const [unlanded, patch] = await Promise.all([
    keepUnlanded(shadow, { id, key, from, to: tree, own }, verdict?.needsOverlays),
    shadow.diff(from, tree),
  ])
  const commands = Object.values(pinned).flatMap((command) => command ?? [])

  const remarks = [
    ...unlanded.remarks,
    ...(verdict && from === tree ? [REMARKS.unchanged] : []),
    ...(verdict?.passedAlone ? [REMARKS.passedAlone] : []),
    ...(verdict && cannotFail(verdict.result.command) ? [REMARKS.cannotFail] : []),
    ...remarksOnTests(patch, commands),
    ...request.remarks,
  ].map(step.redact)
  const verified = verdict !== undefined && objectionIn(remarks) === undefined
  return { overlay: unlanded.overlay, remarks, verified, check: verdict?.result }
}

/** Applies a checked candidate to the workspace, and completes its session. */
export async function landCandidate(request: LandingRequest, step: Step): Promise<Landed> {
  const { root, key, head, number, mends, candidate } = request
  const shadow = await shadowFor(root, step)
  const id = hashOf(JSON.stringify([step.uid, key, number]))

  const result = await land<{ stop: string } | { clashes: string[] }>(
    { root, shadow, store: step.store },
    { id, key },
    async () => {
      step.signal.throwIfAborted()
      const withdrawn = await whyWithdrawn(request)
      if (withdrawn !== undefined) return { stop: withdrawn }
      const commit = request.commit ? await commitFor(request, step) : undefined
      const trees = await treesOfLanding(shadow, candidate, request.despiteEdits)
      if ('clashes' in trees) return trees
      return {
        ...{ id, key, uid: step.uid, head, at: Date.now(), commit, isRepair: mends && true },
        ...trees,
        unsandboxed: step.settings.sandbox === 'off',
        brief: await briefHash(openCtx(root), key),
        reply: await lastReply(request, step),
        ...(await verdictOn(shadow, id, request, step)),
      }
    },
  )
  if ('stop' in result) return result
  if ('clashes' in result) return { moved: oneLine(result.clashes.join(', '), 200) }
  const ending = await projectRecords(root, step).outcome(key).require()
  return { ending, shares: result.landing.overlay !== undefined }
}
