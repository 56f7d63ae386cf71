// An editing job of 50 turns: 16 files are each read, edited and diffed. Then come a status and the answer.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

const FILES = 16
export const TASK = 'Mark the first exported function of each file as internal.'

const call = (name, input) => ({ calls: [{ name, input }] })

/** Gives the model's replies, and a function that throws unless the job was done. */
export function jobIn(root) {
  const git = (...words) =>
    execFileSync('git', words, { cwd: root, encoding: 'utf8' }).split('\n').filter(Boolean)
  const editable = git('ls-files', 'src/*.ts').flatMap((path) => {
    const text = readFileSync(join(root, path), 'utf8')
    const oldText = /^export function \w+\(/m.exec(text)?.[0]
    const newText = `/** @internal */\n${oldText}`
    return oldText && text.split(oldText).length === 2
      ? { path, oldText, newText, wanted: text.replace(oldText, newText) }
      : []
  })
  const edits = Array.from({ length: FILES }, (_, n) => editable[Math.floor((n * editable.length) / FILES)])

  // `shows` is what the call's result must hold.
  const turns = [
    ...edits.flatMap(({ path, oldText, newText }) => [
      { reply: call('__read__', { path }), shows: oldText },
      { reply: call('__edit__', { path, oldText, newText }) },
      { reply: call('__shell__', { command: `git --no-pager diff -- ${path}` }), shows: '+/** @internal */' },
    ]),
    { reply: call('__shell__', { command: 'git status --short' }), shows: edits.at(-1).path },
    { reply: 'Done.' },
  ]

  function check(requests) {
    if (requests.length !== turns.length)
      throw new Error(`It took ${requests.length} turns, not ${turns.length}.`)
    const failed = turns.findIndex(({ shows }, n) => shows && !requests[n + 1].last.includes(shows))
    if (failed >= 0) throw new Error(`The call of turn ${failed + 1} gave: ${requests[failed + 1].last}`)
    const wrong = edits.find(({ path, wanted }) => readFileSync(join(root, path), 'utf8') !== wanted)
    if (wrong) throw new Error(`${wrong.path} was not edited as told.`)
    const changed = git('status', '--short')
    if (changed.length !== FILES) throw new Error(`Other files changed too:\n${changed.join('\n')}`)
  }
  return { replies: turns.map(({ reply }) => reply), check }
}
