/** What the checks on the final tree mean for each session, and for the run. */
import { z } from 'zod'
import { checkResultSchema } from '../../checks/result.js'
import { exitNoteOf, FAILS, NEEDS, REMARKS } from '../../checks/remarks.js'

const causeSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('landing'), key: z.string() }),
  /** `before`: it failed when the run began. `edit`: no session made the change. `folder`: it passes in a copy. */
  z.object({ kind: z.enum(['before', 'edit', 'folder']) }),
])
export type FailureCause = z.infer<typeof causeSchema>

export const finalVerdictSchema = z.object({
  result: checkResultSchema,
  /** Set if it passes only with files that do not land: what the user must supply. */
  needs: z.string().optional(),
  retried: z.boolean().optional(),
  /** Set if it fails. */
  cause: causeSchema.optional(),
})
export type FinalVerdict = z.infer<typeof finalVerdictSchema>

/** One verdict for each command, with the keys of the checks that have that command. */
export const finalVerdictsSchema = z.array(finalVerdictSchema.extend({ keys: z.array(z.string()) }))
export type FinalVerdicts = z.infer<typeof finalVerdictsSchema>

export const needsRemark = (needs: string): string => `${NEEDS}: ${needs}.`

/** Such as `fails (exit code 1), since phase-1/b landed`. */
export function describeFinalFailure({ result, cause }: FinalVerdict, ownKey?: string): string {
  const note = exitNoteOf(result.output)
  const since =
    cause?.kind === 'landing'
      ? cause.key === ownKey
        ? 'in your folder'
        : `since ${cause.key} landed`
      : {
          before: 'and already did when this run began',
          edit: 'since a change that no session made',
          folder: 'in your folder, though not in a copy of it',
        }[cause?.kind ?? 'folder']
  return `fails${note ? ` (${note})` : ''} ${since}`
}

/** A session's remarks, with what an earlier verdict said replaced by this one. */
export function remarksAfter(remarks: string[], key: string, verdict: FinalVerdict): string[] {
  const { needs, retried, result } = verdict
  return [
    ...(needs !== undefined
      ? [needsRemark(needs)]
      : result.passed
        ? []
        : [`Its check ${describeFinalFailure(verdict, key)}.`]),
    ...remarks.filter((remark) => !remark.startsWith(FAILS) && !remark.startsWith(NEEDS)),
    ...(retried && !remarks.includes(REMARKS.retried) ? [REMARKS.retried] : []),
  ]
}

/** The sessions to send back, each with the keys of the checks that it broke. */
export function repairsFor(verdicts: FinalVerdicts): Map<string, string[]> {
  const repairs = new Map<string, string[]>()
  for (const { cause, keys } of verdicts)
    if (cause?.kind === 'landing')
      repairs.set(cause.key, [...(repairs.get(cause.key) ?? []), ...keys.slice(0, 1)])
  return repairs
}

/** The first index after `passing` at which `passes` is false. It is taken to be false at `failing`. */
export async function bisect(
  passing: number,
  failing: number,
  passes: (index: number) => Promise<boolean>,
): Promise<number> {
  if (failing - passing <= 1) return failing
  const middle = Math.floor((passing + failing) / 2)
  return (await passes(middle)) ? bisect(middle, failing, passes) : bisect(passing, middle, passes)
}
