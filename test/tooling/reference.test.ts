// The reference against the built command's own help.
import { readFileSync } from 'node:fs'
import { helpsFrom } from '../support/helps.js'

const reference = ['cli', 'configuration']
  .map((page) => readFileSync(new URL(`../../docs/reference/${page}.md`, import.meta.url), 'utf8'))
  .join('\n')

const helps = await helpsFrom()

test('the reference names every command', () => {
  const commands = helps.map(({ command }) => command).filter(Boolean)
  expect(commands).toEqual(expect.arrayContaining(['run', 'down', 'project recover']))
  expect(commands.filter((command) => !new RegExp(`\`${command}[ \`]`).test(reference))).toEqual([])
})

test('the reference names every flag, and no other', () => {
  const flags = helps.flatMap(({ help }) => help.match(/(?<=^ {2}(-\w, )?)--[a-z-]+/gm))
  expect(new Set(reference.match(/(?<=`)--[a-z][a-z-]*/g))).toEqual(new Set(flags))
})
