/** The planner's changes under .ctx, recorded so that a rejection can undo them. */
import { z } from 'zod'

/** An absent `from` or `to` means that the file does not exist. */
export const fileChangeSchema = z.object({
  path: z.string(),
  from: z.string().optional(),
  to: z.string().optional(),
})
export type FileChange = z.infer<typeof fileChangeSchema>

/**
 * Computes the changes that undo `changes`, newest first. A file that differs from what a change left was
 * edited by the user, and is listed in `kept` instead.
 */
export function rollBack(
  changes: FileChange[],
  files: Map<string, string | undefined>,
): { changes: FileChange[]; kept: string[] } {
  const restored = new Map(files)
  const kept = new Set<string>()
  for (const { path, from, to } of changes.toReversed()) {
    if (restored.get(path) !== to) kept.add(path)
    else if (!kept.has(path)) restored.set(path, from)
  }
  const paths = [...new Set(changes.map(({ path }) => path))].reverse()
  return {
    changes: paths.map((path) => ({ path, from: files.get(path), to: restored.get(path) })),
    kept: [...kept],
  }
}
