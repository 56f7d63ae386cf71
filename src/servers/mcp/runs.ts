/** The tools that start a run or act on one. */
import { z } from 'zod'
import type { RunHandle, StartInput } from '../../client/index.js'
import { parseInput } from '../../domain/errors.js'
import {
  isPausedByPerson,
  mayResume,
  onlyThePerson,
  questionToAnswer,
  requireDelegable,
} from '../../domain/run/delegation.js'
import { personText, RUN_KINDS } from '../../domain/run/input.js'
import { settingsOf } from '../../domain/run/settings.js'
import { startSchema } from '../../domain/run/start.js'
import { shown, statusOf } from './result.js'
import { defineTool, runId, type Call, type Tool } from './tool.js'

interface Given {
  roots: string[]
  allowsYes: boolean
}

const described = (description: string) => z.string().optional().describe(description)

/** The common fields only. Providers refuse a union at the top of a tool's schema, and the whole would weigh on every request of the caller. */
const startFields = ({ roots, allowsYes }: Given) => ({
  kind: z
    .enum(RUN_KINDS)
    .describe(
      'planAndExecute: plans a task, and executes once the user approves. agentRun: does a task at once. project: plans a larger goal as parallel sessions, for the user to approve. research: a cited report',
    ),
  task: described(
    'For agentRun and planAndExecute. Say all that matters: the run cannot see your conversation',
  ),
  goal: described('For project. With none, it runs the plan in .ctx/'),
  from: z.array(z.string()).optional().describe('For project: specifications or task lists to plan from'),
  action: z.enum(['plan', 'next', 'run', 'recover']).optional().describe('For project: do only this'),
  question: described('For research'),
  workspace: described(
    `The folder to work in, under ${roots.join(' or ')}. A task with none gets an empty folder`,
  ),
  check: described('For a task: a shell command that must pass, such as "npm test"'),
  isolated: z.boolean().optional().describe('For a task: work in a copy, and merge it once checked'),
  sources: z.array(z.string()).optional().describe('For research: files, folders and URLs'),
  maxCost: z.number().optional().describe('A cap, in US dollars'),
  ...(allowsYes && {
    yes: z.boolean().optional().describe('Approve its plans, and take the first option of each question'),
  }),
  id: described('Makes a retry safe: if a run has this id, you get that run'),
})

const currentResult = async (run: RunHandle, call: Call) => shown(await statusOf(run, call))

/** A note resumes its run, as `resume` does. */
async function requireNotPaused(run: RunHandle): Promise<void> {
  const result = await run.status({ toolCalls: false })
  if (result.open && isPausedByPerson(result))
    throw onlyThePerson('resume a run that they paused', result.next)
}

/** A setting gets a refusal of its own, so that the caller does not look for another way to give it. */
function requireNoMore(others: object): void {
  const names = Object.keys(settingsOf(others))
  if (names.length > 0) throw onlyThePerson(`change a run's ${names.join(', ')}`)
  parseInput(z.strictObject({}), others, 'arguments')
}

export const runTools = (given: Given): Tool[] => [
  defineTool({
    name: 'start',
    description:
      'Hand work to Waggle. The run goes on by itself, also after you disconnect. Then call wait with its runId. It also takes the other fields of a Waggle run, such as model, mode and depth.',
    listed: z.looseObject(startFields(given)),
    input: startSchema,
    async handle(input, call) {
      requireDelegable(input, call.settings, call.allowsYes)
      if (mayResume(input) && 'out' in input && typeof input.out === 'string') {
        // The start itself reports a folder that cannot be listed.
        const found = await call.hive.list({ workspace: input.out, open: true }).catch(() => undefined)
        for (const { runId } of found?.runs ?? []) await requireNotPaused(call.hive.get(runId))
      }
      return currentResult(await call.hive.start(input as StartInput), call)
    },
  }),
  defineTool({
    name: 'answer',
    description:
      "Answer a run's question. It cannot approve a plan, a tool call or a host: only the user can.",
    input: z.looseObject({
      id: runId,
      answer: z
        .union([z.string(), z.array(z.string())])
        .describe('A text, or one for each part of the question'),
      questionId: described('Needed if several are open'),
    }),
    async handle({ id, answer, questionId: named, asNote, requestId, ...others }, call) {
      requireNoMore(others)
      const run = call.hive.get(id)
      const questionId = asNote ? undefined : questionToAnswer(await run.status({ toolCalls: false }), named)
      // The workflow refuses a note if a question or a review has opened meanwhile.
      const verdict = await run.answer(answer, { questionId, asNote: questionId === undefined })
      return { verdict, ...(await currentResult(run, call)) }
    },
  }),
  defineTool({
    name: 'send',
    description:
      'Send a note to a run that is at work, or a follow-up to a task or research that has ended. Wait on the runId that you get, which may be new.',
    input: z.looseObject({ id: runId, text: personText }),
    async handle({ id, text, ...others }, call) {
      requireNoMore(others)
      const { continuedIn = id } = await call.hive.get(id).lineage()
      const run = call.hive.get(continuedIn)
      await requireNotPaused(run)
      return currentResult(await run.send(text, { asNote: true, limits: call.settings }), call)
    },
  }),
  defineTool({
    name: 'resume',
    description: 'Go on with a run that an error has stopped. It changes no limit or setting.',
    input: z.looseObject({ id: runId }),
    async handle({ id, ...others }, call) {
      requireNoMore(others)
      const run = call.hive.get(id)
      await requireNotPaused(run)
      return shown(await run.resume({}, { toolCalls: false }))
    },
  }),
  defineTool({
    name: 'cancel',
    description: 'End a run for good. What it has changed stays.',
    input: z.object({ id: runId }),
    handle: async ({ id }, { hive }) => shown(await hive.get(id).cancel({ toolCalls: false })),
  }),
]
