/** The form for each decision that is the person's, and what its reply does to the run. */
import type { ElicitRequestFormParams } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import type { RunHandle, RunResult } from '../../client/index.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { OVER_BUDGET } from '../../domain/run/budget.js'
import { isForPerson } from '../../domain/run/delegation.js'
import { executorText, planNoun, takesEdits } from '../../domain/run/describe.js'
import { editText, hasSameEdits } from '../../domain/run/edits.js'
import { isApproval, type PendingQuestion } from '../../domain/run/questions.js'
import { settingsSchema } from '../../domain/run/settings.js'
import { decisionSchema } from '../../domain/run/signals.js'
import { oneLine, paragraphs } from '../../domain/text.js'

type Fields = ElicitRequestFormParams['requestedSchema']['properties']

export interface Form {
  message: string
  fields: Fields
  required: string[]
  apply: (reply: object) => Promise<unknown>
}

export interface Decision {
  /** Names what is decided, within its run. */
  key: string
  /** Undefined if it has been settled meanwhile. */
  form: (run: RunHandle) => Promise<Form | undefined>
}

/** No field has a default, so a client that accepts a form unread decides nothing. */
const choice = (options: string[], notes: string): Pick<Form, 'fields' | 'required'> => ({
  fields: {
    decision: { type: 'string', title: 'Decision', enum: options },
    notes: { type: 'string', title: 'Notes', description: notes },
  },
  required: ['decision'],
})

/** The caller wrote the task, which on several lines could pass for the plan or the question. */
const heading = ({ runId, workspace, task }: RunResult): string =>
  `Waggle run ${runId}${workspace ? ` in ${workspace}` : ''}: ${oneLine(task, 300)}`

/** An approval includes edits of the plan's files, which the calling agent can write too. */
async function reviewForm(run: RunHandle, result: RunResult): Promise<Form | undefined> {
  const { kind, planHash } = result
  const shown = await run.pendingReview()
  if (!shown || shown.plan.hash !== planHash) return undefined
  const noun = planNoun(kind).toLowerCase()
  const { savedEdit, editedBriefs, plan, notices } = shown
  const text = savedEdit?.text ?? plan.text
  const executor = result.executor && `Executor: ${executorText(result) ?? ''}`
  return {
    message: paragraphs(
      heading(result),
      `Go ahead with this ${noun}?`,
      executor,
      ...notices,
      editedBriefs.length > 0 &&
        'Briefs were edited too. They come last, and replace the checks listed here.',
      savedEdit ? editText(savedEdit) : text,
      ...editedBriefs.map(editText),
    ),
    ...choice(['approve', 'revise', 'reject'], 'What to change, if you choose revise'),
    async apply(reply) {
      const { decision, notes } = parseInput(decisionSchema, reply, 'decision')
      if (decision !== 'approve') return run.review({ decision, notes, planHash })
      const now = await run.pendingReview()
      if (now?.plan.hash === planHash && !hasSameEdits(now, shown))
        throw new WaggleError(`A file of the ${noun} was edited while the form was open.`)
      return run.review({ decision, notes, planHash, plan: takesEdits(kind) ? text : undefined })
    },
  }
}

function questionForm(run: RunHandle, result: RunResult, question: PendingQuestion): Form {
  const options = isApproval(question) ? ['approve', 'deny'] : ['once', 'always', 'deny']
  const replySchema = z.object({ decision: z.enum(options), notes: z.string().optional() })
  return {
    message: paragraphs(heading(result), ...question.questions.map((part) => part.question)),
    ...choice(options, 'What the agent should know, if you deny'),
    apply(reply) {
      const { decision, notes } = parseInput(replySchema, reply, 'decision')
      const answer = decision === 'deny' && notes ? `Deny. ${notes}` : decision
      return run.answer(answer, { questionId: question.id })
    },
  }
}

const LIMITS = {
  maxCost: { flag: '--max-cost', field: { type: 'number', title: 'New cap, in US dollars' } },
  maxTokens: { flag: '--max-tokens', field: { type: 'integer', title: 'New cap, in tokens' } },
  maxTurns: { flag: '--max-turns', field: { type: 'integer', title: 'New limit, in turns' } },
} as const

/** Asks only for the limits that the run has reached. */
function limitForm(run: RunHandle, result: RunResult): Form {
  const { message, resumeWith = '' } = result.interrupted ?? {}
  const required = (Object.keys(LIMITS) as (keyof typeof LIMITS)[]).filter((name) =>
    resumeWith.includes(LIMITS[name].flag),
  )
  const replySchema = z.object(
    Object.fromEntries(required.map((name) => [name, settingsSchema.shape[name].unwrap()])),
  )
  return {
    message: paragraphs(heading(result), message),
    fields: Object.fromEntries(required.map((name) => [name, LIMITS[name].field])),
    required,
    apply: (reply) => run.resume(parseInput(replySchema, reply, 'limit'), { toolCalls: false }),
  }
}

/** All that the run waits for that a form can settle. */
export function decisionsIn(result: RunResult): Decision[] {
  const { open, questions, planHash, interrupted } = result
  if (!open) return []
  const decisions = questions.filter(isForPerson).map((question): Decision => ({
    key: question.id,
    form: (run) => Promise.resolve(questionForm(run, result, question)),
  }))
  if (planHash !== undefined) decisions.push({ key: planHash, form: (run) => reviewForm(run, result) })
  if (interrupted?.reason === OVER_BUDGET || interrupted?.reason === 'max_turns')
    decisions.push({ key: interrupted.message, form: (run) => Promise.resolve(limitForm(run, result)) })
  return decisions
}
