// The reference against the built command's own help.
import { readFileSync } from 'node:fs'
import { cli } from '../support/cli.js'

const { waggle } = await cli()
const reference = ['cli', 'configuration']
  .map((page) => readFileSync(new URL(`../../docs/reference/${page}.md`, import.meta.url), 'utf8'))
  .join('\n')

async function helpsFrom(command) {
  const { stdout: help } = await waggle(...command, '--help')
  const names = help.match(/(?<=^ {2})(?!help)[a-z]+(?= .* {2}\S| {2,}\S)/gm) ?? []
  const below = /^Usage:.*\[command\]/.test(help) ? names : []
  const helps = await Promise.all(below.map((name) => helpsFrom([...command, name])))
  return [{ command: command.join(' '), help }, ...helps.flat()]
}
const helps = await helpsFrom([])

test('the reference names every command', () => {
  const commands = helps.map(({ command }) => command).filter(Boolean)
  expect(commands).toEqual(expect.arrayContaining(['run', 'down', 'project recover']))
  expect(commands.filter((command) => !new RegExp(`\`${command}[ \`]`).test(reference))).toEqual([])
})

test('the reference names every flag, and no other', () => {
  const flags = helps.flatMap(({ help }) => help.match(/(?<=^ {2}(-\w, )?)--[a-z-]+/gm))
  expect(new Set(reference.match(/(?<=`)--[a-z][a-z-]*/g))).toEqual(new Set(flags))
})
