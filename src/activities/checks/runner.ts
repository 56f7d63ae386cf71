/** Runs checks, for plain runs and projects alike: in the user's folder, or on a tree in a working copy. */
import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import type { Overlay } from '../../adapters/checkpoints/index.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { hashOf } from '../../adapters/hash.js'
import { mountsCopies } from '../../adapters/shell/index.js'
import { requireShell, runCommand } from '../../adapters/shell/run-command.js'
import { checkResultSchema, MAX_OUTPUT_CHARS, type CheckResult } from '../../domain/checks/result.js'
import { checkScript } from '../../domain/checks/script.js'
import { StepError } from '../../domain/errors.js'
import { localPorts } from '../../domain/network/hosts.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { excerpt, oneLine } from '../../domain/text.js'
import { shadowFor } from '../shared/checkpoints.js'
import type { Step } from '../step/context.js'
import { CheckLock } from './lock.js'

const MAX_WRITES = 10_000

export interface Check {
  root: string
  command: string
  /** Whose output this is, for those who watch. With none, it is not streamed. */
  agent?: string
}

export interface TreeCheck extends Check {
  tree: string
  /** The tree that `git diff` compares with. */
  base?: string
  overlays?: Overlay[]
}

export const isMounted = ({ settings }: Step): boolean => mountsCopies(settings.sandbox !== 'off')

const locks = new LRUCache<string, CheckLock>({ max: 1000, memoMethod: () => new CheckLock() })

export const checkLock = (root: string): CheckLock => locks.memo(root)

export async function checkIn(
  workspace: WorkspaceRef,
  { command, agent }: Check,
  step: Step,
): Promise<CheckResult> {
  const target = { workspace, access: 'write' as const }
  await requireShell(target, step)
  const context = agent === undefined ? { ...step, emit: () => undefined } : step
  const { text, isError, exitCode, ended } = await runCommand(
    checkScript(command),
    { ...target, agent: agent ?? '' },
    context,
  )
  faultPoint('check.ran')
  // A check interrupted by a pause or cancel has not failed. Nothing is stored, so it runs again.
  if (isError) step.signal.throwIfAborted()
  // A full disk or a missing folder parks the run instead of failing the check.
  if (isError) await requireShell(target, step)
  // So does a sandbox that could not be set up, which no repair would mend.
  if (isError && /^bwrap: .*\n.*$/.test(text))
    throw new StepError('sandbox', `A check could not start. ${oneLine(text)}`)
  const output = excerpt(step.redact(text).toWellFormed(), MAX_OUTPUT_CHARS)
  return { command, output, passed: !isError, exitCode: ended === 'exited' ? exitCode : undefined }
}

/** The files that a command was seen to write in a copy, with what they then held. */
const writesOf = ({ root, command }: Check, { store }: Step) =>
  store.entry(`projects/${hashOf(root)}/check-writes/${hashOf(command)}`, z.record(z.string(), z.string()))

export async function checkTree(check: TreeCheck, step: Step): Promise<CheckResult> {
  const { root, tree, base, overlays } = check
  const mounted = isMounted(step)
  step.signal.throwIfAborted()
  return (await shadowFor(root, step)).withCheckCopy({ tree, base, overlays, mounted }, async (copy) => {
    const result = await checkIn(copy.workspace, check, step)
    const written = mounted || check.agent === undefined ? [] : await copy.writtenFiles()
    if (written.length > 0)
      await writesOf(check, step).write(Object.fromEntries(written.slice(0, MAX_WRITES)))
    return result
  })
}

/** Runs a check in the user's folder, and takes back what it is known to write. Any other change may be the user's. */
export async function checkFolder(check: Check, step: Step): Promise<CheckResult> {
  const shadow = await shadowFor(check.root, step)
  const { tree: before } = await shadow.checkpoint()
  try {
    return await checkIn({ root: check.root, scratch: false }, check, step)
  } finally {
    const [{ tree: now }, written] = await Promise.all([
      shadow.checkpoint(before),
      writesOf(check, step).read(),
    ])
    if (now !== before && written) {
      const to = await shadow.without({ from: before, to: now }, written)
      await shadow.apply({ id: randomUUID(), from: now, to })
    }
  }
}

export const verdictSchema = z.object({
  result: checkResultSchema,
  /** It failed beside other checks, and passed alone. */
  passedAlone: z.boolean().optional(),
  /** It fails as it would land, and passes with the overlays. */
  needsOverlays: z.boolean().optional(),
})
export type Verdict = z.infer<typeof verdictSchema>

/** Tries a failure again alone, if another check may have caused it. */
export async function withRetryAlone(
  root: string,
  run: () => Promise<CheckResult>,
  step: Step,
): Promise<Verdict> {
  const { result, overlapped } = await checkLock(root).shared(run)
  // In Linux's sandbox with no network, checks share nothing but the machine's time.
  const { allowNetwork, allowHosts = [] } = step.settings
  const sharesPorts = allowNetwork || localPorts(allowHosts).length > 0
  const mayHaveClashed = !isMounted(step) || sharesPorts || result.exitCode === undefined
  if (result.passed || !overlapped || !mayHaveClashed) return { result }
  const again = await checkLock(root).exclusive(run)
  return { result: again, passedAlone: again.passed }
}

/** Judges a tree as it would land. `overlays` gives what sessions did to ignored files, which is tried only after a failure. */
export async function judgeTree(
  {
    overlays,
    ...check
  }: Omit<TreeCheck, 'overlays'> & { overlays?: () => Promise<Overlay[]>; isExpectedToFail?: boolean },
  step: Step,
): Promise<Verdict> {
  const attempt = async (given: Overlay[]): Promise<Verdict> => {
    const run = () => checkTree({ ...check, overlays: given }, step)
    return check.isExpectedToFail
      ? { result: (await checkLock(check.root).shared(run)).result }
      : withRetryAlone(check.root, run, step)
  }
  const plain = await attempt([])
  const found = plain.result.passed ? undefined : await overlays?.()
  if (!found?.length) return plain
  const overlaid = await attempt(found)
  return overlaid.result.passed ? { ...plain, needsOverlays: true } : overlaid
}

export const passes = ({ result, needsOverlays }: Verdict): boolean => result.passed || needsOverlays === true
