/** Finds, among what changed while a command ran, the changes that were not the command's. */
import { join, relative } from 'node:path'
import { filesMovedByGit, openShadow, runsAround, type TreeDiff } from '../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { isWithin } from '../../adapters/fs/paths.js'
import { treeChangesOf, type TreeChange, type TreeRef } from '../../domain/rewind/timeline.js'
import type { ClientContext } from '../context.js'
import type { RunHistory } from './history.js'

const MOVES_HEAD = /\bgit\b.*\b(pull|merge|checkout|switch|rebase|reset|cherry-pick|revert|am)\b/

type Source = Pick<RunHistory, 'root' | 'uid' | 'steps' | 'checkpoints' | 'shadow'>

/** The changes of runs in folders inside or around this one, each with its time and a way to list its paths. */
async function nearbyChanges({ store, env }: ClientContext, { root }: Source) {
  const found = (await runsAround(root, env)).map(async (other) => {
    const checkpoints = await rewindRecords(store, other.uid).checkpoints()
    return treeChangesOf(checkpoints.map((each) => ({ ...each, step: 0 }))).map(({ from, to, during }) => ({
      endedAt: during[1],
      paths: async () =>
        (await (await openShadow(other.root, env)).changes(from, to))
          .map(({ path }) => join(other.root, path))
          .filter((path) => isWithin(path, root))
          .map((path) => relative(root, path)),
    }))
  })
  return (await Promise.all(found)).flat()
}

/** What isolated runs have landed in this folder. */
async function landedChanges({ shadow, checkpoints }: Source) {
  const began = Math.min(...checkpoints.flatMap(({ spans = [] }) => spans.map(({ before }) => before.at)))
  return (await shadow.landings.since(began)).map(({ from, to, at }) => ({
    endedAt: at,
    paths: async () => (await shadow.changes(from, to)).map(({ path }) => path),
  }))
}

/** The run's changes. `others` names the files in each that a pull, or another run, wrote at that time. */
export async function changesOf(
  context: ClientContext,
  source: Source,
): Promise<(TreeChange & TreeDiff<TreeRef>)[]> {
  const spans = (await rewindRecords(context.store, source.uid).background.read()) ?? []
  const changes = treeChangesOf(source.checkpoints, { spans, lastStep: source.steps.length })
  // A landing's change is known exactly too.
  if (changes.every(({ isExact }) => isExact) || source.checkpoints.some(({ call }) => call === 'landing'))
    return changes
  const [nearby, landed, movedDuring] = await Promise.all([
    nearbyChanges(context, source),
    landedChanges(source),
    filesMovedByGit(source.root, context.env),
  ])
  const attributed: (TreeChange & TreeDiff<TreeRef>)[] = []
  for (const change of changes) {
    if (change.isExact) {
      attributed.push(change)
      continue
    }
    const [start, end] = change.during
    const calls = change.steps.flatMap((step) => source.steps[step - 1]?.calls ?? [])
    const others = calls.some(({ input }) => MOVES_HEAD.test(JSON.stringify(input)))
      ? []
      : await movedDuring(start, end)
    for (const { endedAt, paths } of [...nearby, ...landed])
      if (start <= endedAt && endedAt <= end) others.push(...(await paths()))
    attributed.push({ ...change, others })
  }
  return attributed
}
