/** The workspace, or a repository nested in it. Each has its own ignore rules and tracked files. */
import { existsSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { createAtomically } from '../fs/atomic.js'
import { attempt } from '../fs/attempt.js'
import { isWithin, readGitPointer } from '../fs/paths.js'
import { hashOf } from '../hash.js'
import { ALWAYS_IGNORED, ownFolders } from './ignore-rules.js'
import { fromBytePath, joinRecords, splitRecords, type BytePath } from './names.js'
import { recordsOf, type Repository } from './repository.js'
import { isSame, stampOf } from './stamp.js'
import { inheritedRules, repositoryRootOf, trackedIn } from './user-git.js'

const ALWAYS = new RegExp(
  `(^|/)(${ALWAYS_IGNORED.map((rule) => rule.replaceAll('.', '\\.').replace('*', '[^/]*')).join('|')})(/|$)`,
)

const pointerIfFile = (file: string): string | undefined =>
  attempt(() => (statSync(file, { throwIfNoEntry: false })?.isFile() ? readGitPointer(file) : undefined))

const gitDirOf = (folder: string): string => pointerIfFile(join(folder, '.git')) ?? join(folder, '.git')

export const isRepository = (folder: string): boolean => existsSync(join(gitDirOf(folder), 'HEAD'))

/** The files from which a folder's inherited rules and tracked files come. */
function sourcesOf(folder: string): string[] {
  const above: string[] = []
  for (let top = folder; !existsSync(join(top, '.git')); top = dirname(top)) {
    if (top === dirname(top)) return []
    above.push(join(dirname(top), '.gitignore'))
  }
  const gitDir = gitDirOf(dirname(above.at(-1) ?? join(folder, '.git')))
  const shared = pointerIfFile(join(gitDir, 'commondir')) ?? gitDir
  return [...above, join(gitDir, 'index'), join(shared, 'info', 'exclude')]
}

export class Scope {
  /** The rules from outside the folder's own .gitignore files. */
  rules = ''
  /** From the workspace's root, like every name here. */
  tracked: BytePath[] = []
  #stamp?: string
  readonly #folder: string
  readonly #own: BytePath[]

  /** `prefix` is empty, or ends in a slash. */
  constructor(
    repository: Repository,
    readonly prefix: BytePath,
  ) {
    this.#folder = resolve(repository.root, fromBytePath(prefix))
    this.#own = [
      ...ownFolders(repository, repository.root),
      ...ownFolders(repository, this.#folder).map((name) => prefix + name),
    ]
  }

  /** Reads `rules` and `tracked` again if they may have changed, and tells whether it did. */
  async refresh({ env }: Repository): Promise<boolean> {
    const stamps = sourcesOf(this.#folder).map((file) => stampOf(file, statSync))
    const stamp = stamps.includes(undefined) ? undefined : stamps.join()
    if (isSame(stamp, this.#stamp)) return false
    const top = await repositoryRootOf(this.#folder, env)
    const [rules, tracked] = top
      ? await Promise.all([inheritedRules(this.#folder, top, env), trackedIn(this.#folder, top, env)])
      : [[], []]
    this.rules = rules.filter((rule) => rule !== '' && !rule.startsWith('#')).join('\n')
    this.tracked = tracked.map((name) => this.prefix + name)
    this.#stamp = stamp
    return true
  }

  isOwn(name: BytePath): boolean {
    return this.#own.some((ours) => isWithin(name, ours))
  }

  /** Those of the names that no rule ignores. They need not exist. `hasRules` is false if no .gitignore is above any. */
  async notIgnored(repository: Repository, all: BytePath[], hasRules: boolean): Promise<BytePath[]> {
    const inScope = (name: BytePath) => name.slice(this.prefix.length)
    const names = all.filter((name) => !this.isOwn(name) && !ALWAYS.test(inScope(name)))
    if (names.length === 0 || (!hasRules && this.rules === '')) return names

    const rules = join(recordsOf(repository, repository.root), `${hashOf(this.rules)}.rules`)
    if (!existsSync(rules)) await createAtomically(rules, Buffer.from(this.rules, 'latin1'))
    const { output } = await repository.git(['check-ignore', '--no-index', '-z', '--stdin'], {
      cwd: this.#folder,
      env: { GIT_WORK_TREE: this.#folder, GIT_FLUSH: '0' },
      config: { 'core.excludesFile': rules },
      input: joinRecords(names.map((name) => `./${inScope(name)}`)),
      mayFail: 1,
    })
    const ignored = new Set(splitRecords(output))
    return names.filter((name) => !ignored.has(`./${inScope(name)}`))
  }
}
