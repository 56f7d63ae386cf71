import { pruneRuns, type Pruned } from '../../client/index.js'
import { count } from '../../domain/text.js'
import { say } from '../terminal/screen.js'
import { EXIT, type CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'

const DEFAULT_AGE_MS = 30 * 86_400_000

function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3))
  return power === 0
    ? count(bytes, 'byte')
    : `${(bytes / 1000 ** power).toFixed(1)} ${'kMG'.charAt(power - 1)}B`
}

function prunedView({ removed, kept, keptFolders, unproved, bytes }: Pruned, dryRun: boolean): string {
  const [remove, free] = dryRun ? ['Would remove', 'Would free'] : ['Removed', 'Freed']
  return [
    ...removed.flatMap((run) => [
      `${remove} ${run.runId}: ${count(run.workflows, 'workflow')}, ${formatBytes(run.bytes)}`,
      ...run.scratch
        .filter(({ files }) => files > 0)
        .map(
          ({ path, files }) =>
            `  and the scratch workspace ${path} with ${count(files, 'file')}, which no other run uses`,
        ),
    ]),
    ...kept.map(({ runId, reason }) => `Kept ${runId}: ${reason}`),
    ...keptFolders.map((path) => `Kept ${path}: it holds research or a project`),
    ...(unproved > 0
      ? [`Kept the data of ${count(unproved, 'run')} that may still be live on another server`]
      : []),
    removed.length > 0
      ? `${free} ${formatBytes(bytes)} from ${count(removed.length, 'run')}.`
      : `Nothing to remove.${kept.length > 0 ? '' : ' No finished run is old enough: see --older-than.'}`,
  ].join('\n')
}

export default async function prune(
  runIds: string[],
  {
    olderThan = runIds.length > 0 ? 0 : DEFAULT_AGE_MS,
    dryRun = false,
  }: { olderThan?: number; dryRun?: boolean },
): Promise<CommandResult> {
  // An age of 0 sets no cutoff, so that clock skew between this machine and the server cannot matter.
  const endedBefore = olderThan === 0 ? undefined : new Date(Date.now() - olderThan)
  const pruned = await pruneRuns({ runIds, endedBefore, dryRun }, say)
  return {
    json: { dryRun, ...pruned },
    text: clean(prunedView(pruned, dryRun)),
    code: runIds.length > 0 && pruned.kept.length > 0 ? EXIT.failed : EXIT.done,
  }
}
