import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { PlanDraft } from '../../client/index.js'
import { personText, type RunKind } from '../../domain/run/input.js'
import type { Plan } from '../../domain/run/memo.js'
import type { Decision } from '../../domain/run/signals.js'
import { shellWord } from '../../domain/text.js'
import { clean } from '../views/clean.js'
import { highlight } from '../views/markdown.js'
import { planNoun } from '../../domain/run/describe.js'
import { bold, dim, indent, yellow } from '../views/style.js'
import { withDialog, type Choice, type Dialog, type WithDialog } from './dialog.js'
import { wrapToRows } from './screen.js'

type Action = Decision['decision'] | 'edit' | 'later'

interface Review {
  kind: RunKind
  draft?: PlanDraft
  /** Who executes the plan, if an outside agent may. */
  executor?: string
  /** There, a plan waits for as long as its prompt is open. */
  inConversation?: boolean
}

const APPROVE_HINT: Partial<Record<RunKind, string>> = {
  research: 'research exactly this',
  project: 'go ahead as shown',
}

const editor = (): string => process.env.VISUAL || process.env.EDITOR || 'vi'

/** The plan's own file is edited, so that the edit outlives this prompt. */
async function edit(dialog: Dialog, draft: PlanDraft, plan: Plan): Promise<void> {
  const file = await draft.ensureFile(plan)
  // Use a shell, for values such as `EDITOR="code --wait"`. The editor writes to stderr, as stdout may be a pipe.
  const child = spawn(`${editor()} ${shellWord(file)}`, { shell: true, stdio: [0, 2, 2] })
  const [code] = (await once(child, 'exit')) as [number | null]
  if (code !== 0)
    dialog.show(yellow(`The editor (${clean(editor())}) failed. Set $EDITOR to one that works.`))
}

function framed(title: string, { hash, text }: Plan, isEdited: boolean): string {
  const body = wrapToRows(highlight(clean(text)), 3).join('\n')
  const heading = `${dim('┌')}  ${bold(title)} ${dim(isEdited ? 'with your edits' : hash)}`
  return `\n${heading}\n${indent(`\n${body}`, `${dim('│')}  `)}`
}

function choicesFor(dialog: Dialog, plan: Plan, { kind, draft, inConversation }: Review): Choice<Action>[] {
  const problem = personText.safeParse(plan.text).error?.issues[0]?.message
  if (problem) dialog.show(yellow(`The plan ${problem}.`))
  const choices: (Choice<Action> | false)[] = [
    !problem && {
      value: 'approve',
      label: 'Approve',
      hint: APPROVE_HINT[kind] ?? 'execute exactly this',
    },
    draft !== undefined && { value: 'edit', label: 'Edit', hint: `in ${clean(editor())}` },
    { value: 'revise', label: 'Revise', hint: 'type what to change', leadsToInput: true },
    {
      value: 'reject',
      label: 'Reject',
      hint: `end the ${inConversation ? 'turn' : 'run'} with nothing changed`,
    },
    !inConversation && { value: 'later', label: 'Decide later', hint: 'the run waits' },
  ]
  return choices.filter((choice) => choice !== false)
}

export const reviewPlan = (
  proposed: Plan,
  review: Review,
  dismissed: AbortSignal,
  open: WithDialog = withDialog,
): Promise<Decision | undefined> =>
  open<Decision>(async (dialog) => {
    const { kind, draft, executor } = review
    const current = async () => (await draft?.read()) ?? proposed
    while (!dismissed.aborted) {
      const plan = await current()
      dialog.show(framed(planNoun(kind), plan, plan.hash !== proposed.hash))
      if (executor !== undefined)
        dialog.show(`${dim('│')}\n${dim('│')}  ${bold('Executor:')} ${clean(executor)}`)
      const action = await dialog.choose(
        `Go ahead with this ${planNoun(kind).toLowerCase()}?`,
        choicesFor(dialog, plan, review),
      )
      if (action === undefined || action === 'later') break
      if (action === 'reject') return { decision: 'reject' }
      if (action === 'revise') {
        const notes = await dialog.input('What should change?')
        return notes === undefined ? undefined : { decision: 'revise', notes }
      }
      if (action === 'edit' && draft) await dialog.handOver(() => edit(dialog, draft, proposed))
      else if ((await current()).hash === plan.hash) return { decision: 'approve' }
      else dialog.show(yellow('The plan’s file has changed since it was shown. Here it is again.'))
    }
    return undefined
  }, dismissed)
