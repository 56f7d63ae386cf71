/** The library's results as schemas, for the OpenAPI document. The compiler holds each to its type. */
import { z } from 'zod'
import type { Rewound, RunDiff, RunList, RunResult, StepRecord } from '../../client/index.js'
import { RUN_KINDS } from '../../domain/run/input.js'
import { memoSchema } from '../../domain/run/memo.js'
import { pendingQuestionSchema } from '../../domain/run/question-schemas.js'
import { usageSchema } from '../../domain/run/usage.js'

type ShapeOf<Type> = { [Key in keyof Type]-?: z.ZodType<Type[Key]> }

const memo = memoSchema.shape
const texts = z.array(z.string())
const object = z.record(z.string(), z.unknown())

const callsSchema = z.array(
  z.object({
    ...{ agent: z.string(), name: z.string(), summary: z.string(), input: object },
    ...{ output: z.string().optional(), isError: z.boolean().optional() },
  }),
)

const { status, task, phase, model, workspace, planHash, research, verified, isolated } = memo
const { interrupted, wakeAt, error, next, questions } = memo
const summaryShape = {
  ...{ runId: z.string(), kind: z.enum(RUN_KINDS), open: z.boolean(), url: z.string().optional() },
  ...{ startedAt: z.iso.datetime(), closedAt: z.iso.datetime().optional() },
  ...{ status, task, phase, model, workspace, planHash, research, verified, isolated },
  ...{ interrupted, wakeAt, error, next, questions },
  ...{ executor: z.string().optional(), otherExecutors: texts.optional() },
}

const { follows, maxCost, maxTokens, plan, project, checks, remarks, copy, lastRefusal, host } = memo
export const runSchema = z.object({
  ...summaryShape,
  ...{ follows, maxCost, maxTokens, plan, project, checks, remarks, copy, lastRefusal, host },
  page: memo.page,
  response: z.string(),
  output: object.optional(),
  toolCalls: callsSchema,
  tasks: memo.tasks.unwrap(),
  usage: usageSchema,
  usageByAgent: z.record(z.string(), usageSchema),
  pendingQuestion: pendingQuestionSchema.optional(),
  questions: questions.unwrap(),
  landed: z.boolean().optional(),
  notices: texts,
} satisfies ShapeOf<RunResult>)

export const runListSchema = z.object({
  runs: z.array(z.object(summaryShape)),
  more: z.boolean(),
} satisfies ShapeOf<RunList>)

export const stepsSchema = z.array(
  z.object({
    ...{ agent: z.string(), at: z.iso.datetime(), model: z.string(), text: z.string() },
    ...{ usage: usageSchema, calls: callsSchema },
  } satisfies ShapeOf<StepRecord>),
)

const files = z.array(z.object({ path: z.string(), change: z.enum(['added', 'modified', 'deleted']) }))

export const diffSchema = z.object({
  ...{ runId: z.string(), files, patch: z.string(), notices: texts },
} satisfies ShapeOf<RunDiff>)

export const rewoundSchema = z.object({
  ...{ runId: z.string(), status: z.enum(['complete', 'needs_input']), step: z.int(), files },
  ...{ clashes: texts, notices: texts, undo: z.string().optional(), fork: runSchema.optional() },
} satisfies ShapeOf<Rewound & { fork?: RunResult }>)
