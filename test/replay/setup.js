// What the recorded runs share. Every model is a scripted test double.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { Hive, Workspace } from '../../dist/index.js'
import { scriptedModel } from '../../examples/scripted-model.js'

export const shell = (command) => ['__shell__', { command }]
export const ask = (question) => ['__ask_user__', { questions: [{ question }] }]
export const approve = () => ({ decision: 'approve' })

/** Asks for one revision, then approves. */
export function reviseOnce(notes) {
  const decisions = [{ decision: 'revise', notes }]
  return () => decisions.shift() ?? approve()
}

export const [EGGS, WEEKS] = [
  'A queen bee lays about 1,500 eggs a day.',
  'Worker bees live six weeks in summer.',
]
export const [HOW_MANY, HOW_LONG] = ['How many eggs does a queen bee lay?', 'How long do worker bees live?']

/** What a provider's SDK throws. */
export function refusal(statusCode) {
  throw Object.assign(new Error('Scripted.'), { statusCode })
}

/** A model that picks each reply by the text of the whole prompt and its count of replies, and counts `tokens` for it. */
export const answering = (replyTo, tokens = 0) => ({
  ...scriptedModel([]),
  async doGenerate({ prompt }) {
    const text = prompt
      .flatMap(({ content }) => content)
      .map((part) => part.text ?? part)
      .join('\n')
    const turn = prompt.filter(({ role }) => role === 'assistant').length
    const reply = await scriptedModel([await replyTo(text, turn)]).doGenerate()
    return { ...reply, usage: { ...reply.usage, inputTokens: { total: tokens } } }
  },
})

export function setupIn(root, env) {
  const hive = (replies, config) =>
    new Hive({ llm: replies && scriptedModel(replies), env, sandbox: 'off', ...config })
  const at = (id, name = id) => {
    mkdirSync(join(root, name), { recursive: true })
    return { id, workspace: new Workspace({ root: join(root, name) }) }
  }
  return { root, env, hive, at }
}
