/** Which paths a shell command names. It is a guess from the command's text, and no guard relies on it to be complete. */
import { forEachChild, parse, type Command, type SyntaxNode } from 'unbash'
import { MAX_SCRIPT_CHARS } from '../../checks/syntax.js'

const MAX_PATHS = 100

/** Their plain words, as in `npm test`, are seldom paths. */
const TAKES_WORDS = /^(echo|printf|npm|npx|pnpm|yarn|bun|make|cargo|go|pip3?)$/
const CHANGES_FILES = /^(mv|cp|tee|rm|touch|patch|truncate|install|git)$/
const IN_PLACE_FLAG = /^(-[a-zA-Z]*i(\.\w+)?|-w|--(in-place|write|fix)\b.*)$/

export interface NamedPath {
  /** The `cd` commands before it, and then the path as written. */
  steps: string[]
  /** Whether the command looks as if it changes this path. */
  isTarget: boolean
}

function argumentsOf({ name, args }: Command): { value: string; isTarget: boolean }[] {
  const program = name?.value ?? ''
  const values = args.flatMap((arg) => (arg.type === 'Word' ? [arg.value] : []))
  const isTarget = CHANGES_FILES.test(program) || values.some((value) => IN_PLACE_FLAG.test(value))
  const operands = values.flatMap((value, index) => {
    if (value.startsWith('-')) return /^--[\w-]+=(.+)/.exec(value)?.slice(1) ?? []
    const mayBePath = !TAKES_WORDS.test(program) || /[./]/.test(value) || values[index - 1]?.startsWith('-')
    return mayBePath ? [value] : []
  })
  return [...(program.includes('/') ? [program] : []), ...operands].map((value) => ({ value, isTarget }))
}

export function pathsNamedIn(command: string): NamedPath[] {
  const paths: NamedPath[] = []
  let folders: string[] = []
  const add = (value: string, isTarget: boolean) => {
    if (/^[^\n\0]{1,1000}$/.test(value)) paths.push({ steps: [...folders, value], isTarget })
  }
  function visit(node: SyntaxNode): void {
    if (paths.length >= MAX_PATHS) return
    const outer = folders
    if (node.type === 'Redirect' && node.target) add(node.target.value, node.operator.includes('>'))
    const given = node.type === 'Command' ? argumentsOf(node) : []
    for (const { value, isTarget } of given) add(value, isTarget)
    forEachChild(node, visit)
    if (node.type === 'Subshell' || node.type === 'CommandExpansion') folders = outer
    if (node.type === 'Command' && /^(cd|pushd)$/.test(node.name?.value ?? ''))
      folders = [...folders, given[0]?.value ?? '.']
  }
  try {
    visit(parse(command.slice(0, MAX_SCRIPT_CHARS)))
  } catch {
    // The shell reports a command that cannot be parsed.
  }
  return paths.slice(0, MAX_PATHS)
}
