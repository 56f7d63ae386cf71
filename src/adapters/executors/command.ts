/** What an agent's command line names, as far as can be told without running it. */
import { basename } from 'node:path'
import { forEachChild, parse, type SyntaxNode } from 'unbash'
import { userHome } from '../fs/paths.js'
import { shellWord } from '../../domain/text.js'
import type { Env } from '../secrets.js'

const SHELL_WORD = /^(cd|exec|export|source|\.|set|eval|command|unset|umask|ulimit|:)$/
const INTERPRETER = /^(node|bun|deno|python[\d.]*|bash|sh)$/
export const SCRIPT = /\.([cm]?[jt]s|py|sh)$/

/** Fills in `~` and the variables that are set. */
const expanded = (word: string, env: Env): string =>
  word
    .replace(/^~(?=\/)/, () => userHome(env))
    .replace(
      /\$(\w+)|\$\{(\w+)\}/g,
      (whole, bare?: string, braced?: string) => env[bare ?? braced ?? ''] ?? whole,
    )

/** Every word of a script, in order. */
export function wordsOf(script: string, env: Env): string[] {
  const words: string[] = []
  const visit = (node: SyntaxNode) => {
    if (node.type === 'Word') words.push(expanded(node.value, env))
    else forEachChild(node, visit)
  }
  visit(parse(script))
  return words
}

/** The program that a command line starts, and the script that it gives an interpreter. Empty where the shell decides. */
export function programOf(line: string, env: Env): { program?: string; script?: string } {
  const command = parse(line).commands[0]?.command
  if (command?.type !== 'Command' || /^(\w+=\S* +)*PATH=/.test(line)) return {}
  const [program, first] = [command.name, command.args[0]].map((word) => {
    const text = word?.type === 'Word' ? expanded(word.value, env) : undefined
    return text === undefined || /[$`*?[{]/.test(text) ? undefined : text
  })
  if (program === undefined || SHELL_WORD.test(program)) return {}
  return {
    program,
    script: INTERPRETER.test(basename(program)) && SCRIPT.test(first ?? '') ? first : undefined,
  }
}

/** `~` and `$HOME` mean the user's home here, though the agent gets another. */
export function withUsersHome(line: string, env: Env): string {
  const home = userHome(env)
  const starts: number[] = []
  const visit = (node: SyntaxNode) => {
    if (node.type !== 'Word') forEachChild(node, visit)
    else if (/^(~|"?\$HOME|"?\$\{HOME\})\//.test(node.text)) starts.push(node.pos)
  }
  visit(parse(line))
  return starts.reduceRight(
    (text, at) =>
      text.slice(0, at) + text.slice(at).replace(/^("?)[^/]+/, (_, quote: string) => shellWord(home) + quote),
    line,
  )
}
