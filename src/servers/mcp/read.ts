/** The tools that only read. */
import { z } from 'zod'
import type { RunHandle, StepRecord } from '../../client/index.js'
import { statusText } from '../../domain/run/describe.js'
import { excerpt, oneLine, paragraphs } from '../../domain/text.js'
import { MAX_RESULT_CHARS, statusOf } from './result.js'
import { defineTool, runId, type Call } from './tool.js'

const MAX_LISTED = 50

const stepText = ({ agent, text, calls }: StepRecord, index: number): string =>
  paragraphs(
    `## Step ${index + 1}, ${agent}`,
    text,
    ...calls.map(
      ({ name, summary, output = '(no result yet)' }) => `${name} ${summary}\n${excerpt(output, 600)}`,
    ),
  )

type Part = (run: RunHandle, call: Call) => Promise<{ text: string; notices?: string[] }>

const PARTS = {
  async result(run, call) {
    const { toolCalls, ...result } = await statusOf(run, call)
    return { text: JSON.stringify(result) }
  },
  response: async (run, call) => ({ text: (await statusOf(run, call)).response }),
  plan: async (run, call) => ({ text: (await statusOf(run, call)).plan?.text ?? '' }),
  async diff(run) {
    const { patch, notices } = await run.diff()
    return { text: patch, notices }
  },
  async report(run) {
    const { report, notice } = await run.research()
    const draft = report?.isFinal === false && 'This is not the final report of this run.'
    const sources = report?.sources.map(({ number, text }) => `[${number}] ${text}`) ?? []
    const text = paragraphs(report?.body, sources.length > 0 && '## Sources', ...sources)
    return { text, notices: [notice, draft].filter((each) => typeof each === 'string') }
  },
  steps: async (run) => ({ text: paragraphs(...(await run.steps()).map(stepText)) }),
} satisfies Record<string, Part>

export const readTools = [
  defineTool({
    name: 'read',
    description:
      'Read a long part of a run, a page at a time: its whole result, last response, plan, diff, steps, or the report of research.',
    input: z.object({
      id: runId,
      part: z.enum(Object.keys(PARTS) as (keyof typeof PARTS)[]),
      offset: z.int().min(0).optional().describe('The nextOffset of the page before'),
    }),
    readOnly: true,
    async handle({ id, part, offset = 0 }, call) {
      const { text, notices = [] } = await (PARTS[part] as Part)(call.hive.get(id), call)
      const page = text.slice(offset, offset + MAX_RESULT_CHARS).replace(/(?<=[^])[\uD800-\uDBFF]$/, '')
      const end = offset + page.length
      return {
        ...{ runId: id, part, length: text.length, nextOffset: end < text.length ? end : undefined },
        notices: text === '' ? [...notices, `The run has no ${part} so far.`] : notices,
        text: page,
      }
    },
  }),
  defineTool({
    name: 'list',
    description: 'List the runs here, the open ones first, as to find one from an earlier conversation.',
    input: z.object({ open: z.boolean().optional(), limit: z.int().min(1).max(MAX_LISTED).default(20) }),
    readOnly: true,
    async handle(options, { hive }) {
      const { runs, more } = await hive.list(options)
      const summaries = runs.map((run) => {
        const { runId, kind, status, open, verified, workspace, startedAt } = run
        const task = oneLine(run.task, 120)
        return { runId, kind, status, summary: statusText(run), open, verified, task, workspace, startedAt }
      })
      return { runs: summaries, more }
    },
  }),
]
