/** Shows the prompts of terminal/ in the conversation's own editor. */
import pLimit from 'p-limit'
import type { Choice, Dialog, WithDialog } from '../terminal/dialog.js'
import { screen, wrapped } from '../terminal/screen.js'
import { bold, dim, yellow } from '../views/style.js'
import type { Composer } from './composer.js'
import { Menu } from './menu.js'
import { userMessage } from './views.js'

function dialogIn(composer: Composer, dismissed: AbortSignal): Dialog {
  /** What was typed in place of a choice. It is the reply to the `input` that follows. */
  let typed: string | undefined

  async function ask(message: string, menu: Menu) {
    const [first = '', ...rest] = message.split('\n')
    screen.print(wrapped(['', `${yellow('?')} ${bold(first)}`, ...rest].join('\n')))
    const reply = await composer.ask(menu, dismissed)
    if (reply) screen.print(`${userMessage('text' in reply ? reply.text : reply.choice.label)}\n`)
    else if (dismissed.reason === ANSWERED_ELSEWHERE) screen.print(dim('  The run no longer waits for this.'))
    return reply
  }

  return {
    async choose<Value extends string>(message: string, choices: Choice<Value>[]) {
      const typing = choices.find(({ leadsToInput }) => leadsToInput)
      const listed = choices.filter((choice) => choice !== typing)
      const reply = await ask(message, new Menu(listed, typing?.hint))
      if (!reply || 'choice' in reply) return listed.find((choice) => choice === reply?.choice)?.value
      typed = reply.text
      return typing?.value
    },
    async input(message) {
      const given = typed
      typed = undefined
      if (given !== undefined) return given
      const reply = await ask(message, new Menu([], ''))
      return reply && 'text' in reply ? reply.text : undefined
    },
    show: (text) => screen.print(text),
    handOver: (work) => composer.handOver(work),
  }
}

export const ANSWERED_ELSEWHERE = 'answered elsewhere'

/** `leaving` closes every dialog. */
export function dialogsIn(composer: Composer, leaving: AbortSignal): WithDialog {
  const oneAtATime = pLimit(1)
  return (use, dismissed) => {
    const signal = dismissed ? AbortSignal.any([dismissed, leaving]) : leaving
    return oneAtATime(() =>
      signal.aborted ? undefined : composer.during(() => use(dialogIn(composer, signal))),
    )
  }
}
