import { optionsOf, type Answer, type PendingQuestion, type Question } from '../../domain/run/questions.js'
import { clean } from '../views/clean.js'
import { withDialog, type Dialog, type WithDialog } from './dialog.js'

const CUSTOM_ANSWER = {
  value: 'own',
  label: 'Something else…',
  hint: 'type your own answer',
  leadsToInput: true,
}
const CUSTOM_DENIAL = { ...CUSTOM_ANSWER, label: 'Deny, and say why…', hint: 'type why you deny it' }

async function askPart(dialog: Dialog, part: Question, prefix: string): Promise<string | undefined> {
  const message = clean(`${prefix}${part.header ? `${part.header}: ` : ''}${part.question}`)
  const options = optionsOf(part)
  if (options.length === 0) return dialog.input(message)
  const choices = options.map(({ label, description }, index) => ({
    value: String(index),
    label: clean(label),
    hint: description && clean(description),
  }))
  const choice = await dialog.choose(message, [
    ...choices,
    (part.approves ?? part.allowsHosts) ? CUSTOM_DENIAL : CUSTOM_ANSWER,
  ])
  if (choice === CUSTOM_ANSWER.value) return dialog.input('Your answer')
  return choice && options[Number(choice)]?.label
}

export const askQuestion = (
  { agent, questions }: PendingQuestion,
  dismissed: AbortSignal,
  open: WithDialog = withDialog,
): Promise<Answer | undefined> =>
  open(async (dialog) => {
    const asker = agent.includes('/') ? `[${agent}] ` : ''
    const answers: string[] = []
    for (const [index, part] of questions.entries()) {
      const position = questions.length > 1 ? `(${index + 1}/${questions.length}) ` : ''
      const answer = await askPart(dialog, part, asker + position)
      if (answer === undefined) return undefined
      answers.push(answer)
    }
    return answers
  }, dismissed)
