/** Commits a session's change to the user's branch, without any of the user's uncommitted work. */
import { existsSync } from 'node:fs'
import { readFile, readlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { faultPoint } from '../fault-points.js'
import { hashOf } from '../hash.js'
import { type Branch, entriesOf, openBranch } from './branch.js'
import { lineOf } from './git.js'
import {
  joinRecords,
  type BytePath,
  toBytePath,
  obstacleTo,
  parentsOf,
  pathIn,
  splitRecords,
  fromBytePath,
} from './names.js'
import { recordFile } from './records.js'
import type { Repository } from './repository.js'
import { blobOf, type FileEdit, editsBetween, type TreeEntry, LINK, modeOf, unpack } from './trees.js'

const receiptSchema = z.object({
  commit: z.string().optional(),
  uncommitted: z.array(z.string()),
  /** What is still to change in the user's index, once the branch has moved. */
  staging: z.array(
    z.object({ name: z.string(), before: z.string().optional(), after: z.string().optional() }),
  ),
})
type Receipt = z.infer<typeof receiptSchema>

export interface CommitRequest {
  id: string
  from: string
  to: string
  message: string
  /** The branch that must be checked out. */
  ref?: string
}

export interface Committed {
  /** Undefined where there was nothing to commit. */
  commit?: string
  /** Changed files whose change cannot be told from the user's uncommitted work, or that lie in a nested repository. */
  uncommitted: string[]
}

const INSEPARABLE = Symbol('inseparable')

export function commitToUser(repository: Repository, request: CommitRequest): Promise<Committed> {
  return repository.locked('commit', async (scratch) => {
    const file = recordFile(join(repository.folder, 'commits', `${hashOf(request.id)}.json`), receiptSchema)
    let receipt = await file.read()
    if (receipt?.staging.length !== 0) {
      const branch = await openBranch(repository.root, repository.env, request.ref)
      if (!receipt?.commit || !(await containsCommit(branch, receipt.commit))) {
        receipt = await prepare(repository, branch, request, scratch)
        await file.write(receipt)
        // With the old value given, git refuses if the user has committed meanwhile.
        if (receipt.commit) {
          await branch.git([
            'update-ref',
            '-m',
            'commit (waggle)',
            branch.ref,
            receipt.commit,
            branch.head ?? '',
          ])
        }
      }
      faultPoint('merge.branched')
      // Opening the branch again waits for a git that has taken the index meanwhile.
      const index = await entriesOf(await openBranch(repository.root, repository.env, request.ref))
      await stage(
        branch,
        receipt.staging.filter(({ name, before }) => index.get(name) === before),
      )
      await file.write({ ...receipt, staging: [] })
    }
    return { commit: receipt.commit, uncommitted: receipt.uncommitted }
  })
}

async function containsCommit({ git }: Branch, commit: string): Promise<boolean> {
  return (await git(['merge-base', '--is-ancestor', commit, 'HEAD'], { mayFail: true })).ok
}

async function stage({ git }: Branch, edits: FileEdit[], env = {}): Promise<void> {
  const records = edits.map(({ name, before = '', after }) => `${after ?? `0 ${blobOf(before)}`}\t${name}`)
  if (records.length > 0)
    await git(['update-index', '-z', '--index-info'], { env, input: joinRecords(records) })
}

/** The untracked files that `git add` would refuse. Snapshots do not know the user's global ignore file. */
async function ignoredByUser({ git, prefix, top }: Branch, edits: FileEdit[]): Promise<Set<BytePath>> {
  const names: BytePath[] = []
  for (const { name } of edits) {
    // Git gives up at a path that lies behind a link, or in a submodule.
    const isNested = parentsOf(prefix + name).some((parent) => existsSync(pathIn(top, `${parent}/.git`)))
    if (!isNested && (await obstacleTo(top, prefix + name)) === undefined) names.push(`./${prefix}${name}`)
  }
  const { output } = await git(['check-ignore', '-z', '--stdin'], {
    input: joinRecords(names),
    mayFail: true,
  })
  return new Set(splitRecords(output).map((name) => name.slice(2)))
}

async function prepare(
  repository: Repository,
  branch: Branch,
  request: CommitRequest,
  scratch: string,
): Promise<Receipt> {
  const { git, head } = branch
  const edits = await editsBetween(repository, request.from, request.to)
  const [source, index, committed] = await Promise.all([
    unpack(
      repository,
      edits.flatMap(({ before, after }) => [before, after]),
      join(scratch, 'files'),
    ),
    entriesOf(branch),
    head ? entriesOf(branch, head) : new Map<BytePath, TreeEntry>(),
  ])
  const changes: FileEdit[] = []
  const staging: FileEdit[] = []
  const uncommitted: string[] = []
  const deleted = new Set(edits.filter(({ after }) => !after).map(({ name }) => branch.prefix + name))
  // Git makes room for a new file by dropping a file or folder that is in its way.
  const remaining = [...new Set([...committed.keys(), ...index.keys()])].filter((name) => !deleted.has(name))
  const [files, folders] = [new Set(remaining), new Set(remaining.flatMap(parentsOf))]
  const isBlocked = (name: BytePath): boolean =>
    folders.has(name) ||
    parentsOf(name).some((parent) => files.has(parent) || existsSync(pathIn(branch.top, `${parent}/.git`)))

  const ignored = await ignoredByUser(branch, edits)

  for (const edit of edits) {
    const name = branch.prefix + edit.name
    if (ignored.has(name)) continue
    const own = async (entry?: TreeEntry) => entry && asUsersEntry(branch, name, entry, source(entry))
    const change = { name, before: await own(edit.before), after: await own(edit.after) }
    const inCommit = isBlocked(name)
      ? INSEPARABLE
      : await replay(branch, change, committed.get(name), scratch)
    const inIndex =
      index.get(name) === committed.get(name)
        ? inCommit
        : await replay(branch, change, index.get(name), scratch)
    if (inCommit === INSEPARABLE || inIndex === INSEPARABLE) {
      uncommitted.push(fromBytePath(edit.name))
    } else if (inCommit !== committed.get(name)) {
      changes.push({ name, before: committed.get(name), after: inCommit })
      staging.push({ name, before: index.get(name), after: inIndex })
    }
  }
  if (changes.length === 0) return { uncommitted, staging: [] }

  const env = { GIT_INDEX_FILE: join(scratch, 'index') }
  await git(['read-tree', head ?? '--empty'], { env })
  await stage(branch, changes, env)
  const tree = lineOf(await git(['write-tree'], { env }))
  const input = toBytePath(`${request.message.trim()}\n`)
  const commit = lineOf(await git(['commit-tree', ...(head ? ['-p', head] : []), tree], { input }))
  return { commit, uncommitted, staging }
}

/** Stores a file as `git add` would, through the user's line endings and filters. */
async function asUsersEntry(
  { git }: Branch,
  name: BytePath,
  entry: TreeEntry,
  file: string,
): Promise<TreeEntry> {
  const isLink = modeOf(entry) === LINK
  const input = await (isLink ? readlink(file, 'latin1') : readFile(file, 'latin1'))
  const filters = isLink ? '--no-filters' : `--path=${fromBytePath(name)}`
  return `${modeOf(entry)} ${lineOf(await git(['hash-object', '-w', '--stdin', filters], { input }))}`
}

/** Applies a change to a different version of the file, by a three-way merge. */
async function replay(
  { git }: Branch,
  { before, after }: FileEdit,
  onto: TreeEntry | undefined,
  scratch: string,
): Promise<TreeEntry | undefined | typeof INSEPARABLE> {
  if (onto === before || onto === after) return after
  if (!onto || !before || !after || ![onto, before, after].every((entry) => entry.startsWith('100')))
    return INSEPARABLE
  const mode = modeOf(modeOf(before) === modeOf(after) ? onto : after)
  if (blobOf(onto) === blobOf(before)) return `${mode} ${blobOf(after)}`
  const files = [onto, before, after].map(async (entry, side) => {
    const file = join(scratch, `side-${side}`)
    await writeFile(file, (await git(['cat-file', 'blob', blobOf(entry)])).output, 'latin1')
    return file
  })
  const merged = await git(['merge-file', '--stdout', ...(await Promise.all(files))], { mayFail: true })
  if (!merged.ok) return INSEPARABLE
  return `${mode} ${lineOf(await git(['hash-object', '-w', '--stdin', '--no-filters'], { input: merged.output }))}`
}
