/** The form for each decision that is the person's, and what its reply does to the run. */
import type { ElicitRequestFormParams } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import type { RunHandle, RunResult } from '../../client/index.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { OVER_BUDGET } from '../../domain/run/budget.js'
import { isForPerson } from '../../domain/run/delegation.js'
import { executorText, planNoun, takesEdits } from '../../domain/run/describe.js'
import { isApproval, type PendingQuestion } from '../../domain/run/questions.js'
import { settingsSchema } from '../../domain/run/settings.js'
import { decisionSchema } from '../../domain/run/signals.js'
import { paragraphs } from '../../domain/text.js'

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

const heading = ({ runId, workspace, task }: RunResult): string =>
  `Waggle run ${runId}${workspace ? ` in ${workspace}` : ''}: ${task}`

/** An approval includes edits of the plan's file, which the calling agent can write too. */
async function planToShow(run: RunHandle) {
  const review = await run.pendingReview()
  return review && { ...review, text: review.savedEdit?.text ?? review.plan.text }
}

async function reviewForm(run: RunHandle, result: RunResult): Promise<Form | undefined> {
  const { kind, planHash } = result
  const shown = await planToShow(run)
  if (!shown || shown.plan.hash !== planHash) return undefined
  const noun = planNoun(kind).toLowerCase()
  const edited =
    shown.savedEdit && `${shown.savedEdit.path} has been edited since Waggle wrote it. The edit is shown.`
  const executor = result.executor && `Executor: ${executorText(result) ?? ''}`
  return {
    message: paragraphs(
      heading(result),
      `Go ahead with this ${noun}?`,
      executor,
      edited,
      ...shown.notices,
      shown.text,
    ),
    ...choice(['approve', 'revise', 'reject'], 'What to change, if you choose revise'),
    async apply(reply) {
      const { decision, notes } = parseInput(decisionSchema, reply, 'decision')
      if (decision !== 'approve') return run.review({ decision, notes, planHash })
      const now = await planToShow(run)
      if (now?.plan.hash === planHash && now.text !== shown.text)
        throw new WaggleError(`The ${noun}'s file was edited while the form was open.`)
      return run.review({ decision, notes, planHash, plan: takesEdits(kind) ? shown.text : undefined })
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
  maxCost: { type: 'number', title: 'New cap, in US dollars' },
  maxTokens: { type: 'integer', title: 'New cap, in tokens' },
  maxTurns: { type: 'integer', title: 'New limit, in turns' },
} satisfies Fields

function limitForm(run: RunHandle, result: RunResult): Form {
  const required =
    result.interrupted?.reason === OVER_BUDGET
      ? (['maxCost', 'maxTokens'] as const).filter((name) => result[name] !== undefined)
      : (['maxTurns'] as const)
  const replySchema = z.object(
    Object.fromEntries(required.map((name) => [name, settingsSchema.shape[name].unwrap()])),
  )
  return {
    message: paragraphs(heading(result), result.interrupted?.message),
    fields: Object.fromEntries(required.map((name) => [name, LIMITS[name]])),
    required: [...required],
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
