/** Reads what the user's own repository says about a folder. Nothing here writes to it. */
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { dirname, join, relative, resolve } from 'node:path'
import { unlessMissing } from '../fs/atomic.js'
import type { Env } from '../secrets.js'
import { type Git, gitWith, lineOf, sealedEnv } from './git.js'
import { type Name, nameOf, splitRecords } from './names.js'
import { holdsHome } from './repository.js'

const readerOf = (top: string, env: Env): Git =>
  gitWith({ cwd: top, env: { ...sealedEnv(env), GIT_DIR: join(top, '.git'), GIT_WORK_TREE: top } })

/** The top of the repository that a folder is part of. One that ignores the folder, or holds a home, is not that. */
export async function topOf(folder: string, env: Env): Promise<string | undefined> {
  let top = folder
  while (!existsSync(join(top, '.git'))) {
    top = dirname(top)
    if (await holdsHome(top, env)) return undefined
  }
  if (top === folder) return top
  const input = `./${nameOf(relative(top, folder))}\0`
  const ignored = await readerOf(top, env)(['check-ignore', '-z', '--stdin'], { input, mayFail: true })
  return ignored.ok ? undefined : top
}

export async function trackedIn(folder: string, top: string, env: Env): Promise<Name[]> {
  return splitRecords((await readerOf(top, env)(['ls-files', '-z'], { cwd: folder, mayFail: true })).output)
}

/** The ignore rules that reach a folder from outside it, weakest first, as if they were written in it. */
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
      .flatMap((rule) => steps.slice(depth).map(nameOf).reduce(descend, [rule])),
  )
  return (await Promise.all(rules)).flat()
}

async function excludeFile(top: string, env: Env): Promise<string> {
  const usual = join(top, '.git', 'info', 'exclude')
  if (existsSync(join(top, '.git', 'objects'))) return usual
  const found = await readerOf(top, env)(['rev-parse', '--git-path', 'info/exclude'], { mayFail: true })
  return found.ok ? resolve(top, lineOf(found)) : usual
}

/** What rules mean one folder further down. */
function descend(rules: string[], step: Name): string[] {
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
