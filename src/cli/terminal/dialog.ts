import { setTimeout as sleep } from 'node:timers/promises'
import { isCancel, select, text } from '@clack/prompts'
import { MAX_TEXT_CHARS } from '../../domain/run/input.js'
import { dim } from '../views/style.js'
import { screen, write } from './screen.js'

const { stdin, stderr } = process

export interface Choice<Value extends string> {
  value: Value
  label: string
  hint?: string
  /** The choice is followed by `input`. A dialog with a line editor takes typed text as both. */
  leadsToInput?: boolean
}

/** Each method returns undefined if the user cancels, or someone else replies first. */
export interface Dialog {
  choose<Value extends string>(message: string, choices: Choice<Value>[]): Promise<Value | undefined>
  input(message: string): Promise<string | undefined>
  show(text: string): void
  /** Leaves the terminal to another program, such as an editor, while `work` lasts. */
  handOver(work: () => Promise<void>): Promise<void>
}

/** Runs `use` once no other dialog is open. */
export type WithDialog = <Reply>(
  use: (dialog: Dialog) => Promise<Reply | undefined>,
  dismissed?: AbortSignal,
) => Promise<Reply | undefined>

/** An Enter that was pressed while the agent worked must not approve a plan that nobody has seen. */
async function dropTypedKeys(): Promise<void> {
  stdin.setRawMode(true).resume()
  await sleep(50)
  stdin.setRawMode(false).pause()
}

function validateText(value = ''): string | undefined {
  if (value.trim() === '') return 'Type a few words, or press Ctrl-C to reply later.'
  return value.length > MAX_TEXT_CHARS ? 'That is too long. Put it in a file, and name the file.' : undefined
}

function dialogUntil(dismissed: AbortSignal): Dialog {
  async function ask<Value>(
    prompt: (options: object) => Promise<Value | symbol>,
  ): Promise<Value | undefined> {
    if (dismissed.aborted) return undefined
    // Clack keeps its abort listener after a prompt closes, so each prompt gets its own signal.
    const own = new AbortController()
    const dismiss = () => own.abort()
    dismissed.addEventListener('abort', dismiss)
    const reply = await prompt({ output: stderr, signal: own.signal })
    dismissed.removeEventListener('abort', dismiss)
    return isCancel(reply) ? undefined : (reply as Value)
  }
  return {
    choose: async (message, choices) => {
      const value = await ask((options) => select<string>({ ...options, message, options: choices }))
      return choices.find((choice) => choice.value === value)?.value
    },
    input: (message) => ask<string>((options) => text({ ...options, message, validate: validateText })),
    show: write,
    handOver: (work) => work(),
  }
}

/** Gives `use` the terminal to itself, until it returns or `dismissed` aborts. */
export const withDialog: WithDialog = (use, dismissed = new AbortController().signal) =>
  screen.withPrompt(async () => {
    await dropTypedKeys()
    const reply = await use(dialogUntil(dismissed))
    write(dismissed.aborted ? dim('This prompt was closed, since the run no longer waits for it.\n') : '')
    return reply
  })
