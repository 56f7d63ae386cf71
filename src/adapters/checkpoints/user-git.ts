/** Reads what the user's own repository says about a folder. Nothing here writes to it. */
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { dirname, join, relative, resolve } from 'node:path'
import { unlessMissing } from '../fs/atomic.js'
import type { Env } from '../secrets.js'
import { type Git, gitWith, lineOf, isolatedEnv } from './git.js'
import { type BytePath, fromBytePath, toBytePath, splitRecords } from './names.js'
import { containsHome } from './repository.js'

const readOnlyGit = (top: string, env: Env): Git =>
  gitWith({ cwd: top, env: { ...isolatedEnv(env), GIT_DIR: join(top, '.git'), GIT_WORK_TREE: top } })

/** The root of the repository that contains the folder. One that ignores the folder, or contains the user's home, does not count. */
export async function repositoryRootOf(folder: string, env: Env): Promise<string | undefined> {
  let top = folder
  while (!existsSync(join(top, '.git'))) {
    top = dirname(top)
    if (await containsHome(top, env)) return undefined
  }
  if (top === folder) return top
  const input = `./${toBytePath(relative(top, folder))}\0`
  const ignored = await readOnlyGit(top, env)(['check-ignore', '-z', '--stdin'], { input, mayFail: true })
  return ignored.ok ? undefined : top
}

export async function trackedIn(folder: string, top: string, env: Env): Promise<BytePath[]> {
  return splitRecords(
    (await readOnlyGit(top, env)(['ls-files', '-z'], { cwd: folder, mayFail: true })).output,
  )
}

export interface UserHistory {
  /** The folder that has the objects, which a linked worktree shares. */
  gitDir: string
  head: string
  tree: string
  /** Absent if HEAD is detached. */
  branch?: string
  /** In the format of packed-refs. */
  refs: string
}

/** Undefined if the folder has no commits, or hashes them otherwise than the shadow repository does. */
export async function historyOf(folder: string, env: Env): Promise<UserHistory | undefined> {
  const top = await repositoryRootOf(folder, env)
  if (!top) return undefined
  const ask = (...args: string[]) => readOnlyGit(top, env)(args, { mayFail: true })
  const [found, refs] = await Promise.all([
    ask(
      'rev-parse',
      '--path-format=absolute',
      '--git-common-dir',
      'HEAD',
      'HEAD^{tree}',
      '--symbolic-full-name',
      'HEAD',
    ),
    ask('show-ref'),
  ])
  const [gitDir = '', head = '', tree = '', branch] = lineOf(found).split('\n')
  if (!found.ok || head.length !== 40) return undefined
  return {
    gitDir,
    head,
    tree,
    branch: branch === 'HEAD' ? undefined : branch,
    refs: fromBytePath(refs.output),
  }
}

/**
 * Gives the files that git rewrote in a folder between two times, as by a pull or a switch of branch. It reads the
 * reflog, whose times are whole seconds.
 */
export async function filesMovedByGit(
  folder: string,
  env: Env,
): Promise<(start: number, end: number) => Promise<string[]>> {
  const top = await repositoryRootOf(folder, env)
  const ask = async (...args: string[]) =>
    top ? (await readOnlyGit(top, env)(args, { cwd: folder, mayFail: true })).output : ''
  const log = await ask(
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--date=unix',
    '--format=%H %gd %gs',
    '-n',
    '2000',
  )
  const entries = [...log.matchAll(/^(\w+) \S+\{(\d+)\} (.*)/gm)]
  return async (start, end) => {
    const paths: string[] = []
    for (const [index, [, commit = '', seconds, action = '']] of entries.entries()) {
      const earlier = entries[index + 1]?.[1]
      const isDuring = Math.floor(start / 1000) <= Number(seconds) && Number(seconds) * 1000 <= end
      if (!earlier || !isDuring || action.startsWith('commit')) continue
      const names = await ask('diff-tree', '-r', '-z', '--name-only', '--relative', earlier, commit)
      paths.push(...splitRecords(names).map(fromBytePath))
    }
    return paths
  }
}

/** The ignore rules that a folder inherits, weakest first, rewritten relative to that folder. */
export async function inheritedRules(folder: string, top: string, env: Env): Promise<string[]> {
  const steps = relative(top, folder).split('/').filter(Boolean)
  const sources = [
    { file: await excludeFile(top, env), depth: 0 },
    ...steps.map((_, depth) => ({ file: join(top, ...steps.slice(0, depth), '.gitignore'), depth })),
  ]
  const rules = sources.map(async ({ file, depth }) =>
    ((await unlessMissing(readFile(file, 'latin1'))) ?? '')
      .replace(/^\xEF\xBB\xBF/, '')
      .split(/\r?\n/)
      .flatMap((rule) => steps.slice(depth).map(toBytePath).reduce(descend, [rule])),
  )
  return (await Promise.all(rules)).flat()
}

async function excludeFile(top: string, env: Env): Promise<string> {
  const usual = join(top, '.git', 'info', 'exclude')
  if (existsSync(join(top, '.git', 'objects'))) return usual
  const found = await readOnlyGit(top, env)(['rev-parse', '--git-path', 'info/exclude'], { mayFail: true })
  return found.ok ? resolve(top, lineOf(found)) : usual
}

/** Rewrites rules to be relative to the subfolder `step`. */
function descend(rules: string[], step: BytePath): string[] {
  return rules.flatMap((rule) => {
    if (rule.startsWith('#') || !/\/./.test(rule.trimEnd())) return [rule]
    const sign = rule.startsWith('!') ? '!' : ''
    const [first = '', ...rest] = rule.replace(/^!?\/?/, '').split('/')
    const below = rest.join('/')
    if (first === '**') return [rule, ...(below ? descend([`${sign}/${below}`], step) : [])]
    const glob = first
      .replace(/[^\w*?]/g, '\\$&')
      .replace(/\*+/g, '.*')
      .replaceAll('?', '.')
    return below && new RegExp(`^${glob}$`).test(step) ? [`${sign}/${below}`] : []
  })
}
