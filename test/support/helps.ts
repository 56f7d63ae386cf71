// The built command's own help.
import { cli } from './cli.js'

const { waggle } = await cli()

export async function helpsFrom(command: string[] = []) {
  const { stdout: help } = await waggle(...command, '--help')
  const names = help.match(/(?<=^ {2})(?!help)[a-z]+(?= .* {2}\S| {2,}\S)/gm) ?? []
  const below = /^Usage:.*\[command\]/.test(help) ? names : []
  const helps = await Promise.all(below.map((name) => helpsFrom([...command, name])))
  return [{ command: command.join(' '), help }, ...helps.flat()]
}
