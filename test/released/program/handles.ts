// What release 0.2.0 added: handles, their events and results, conversations, audits, the worker and child workflows.
import {
  Hive,
  WaggleError,
  type Audit,
  type ErrorCode,
  type PlanProjectOptions,
  type RunDiff,
  type RewindResult,
  type RunHandle,
  type RunResult,
  type RunSummary,
  type SendOptions,
  type StartInput,
  type StopReason,
} from 'waggle-engine'
import { startWorker, type WaggleWorker, type WorkerConfig } from 'waggle-engine/worker'
import type { AgentRun, Outcome, PlanAndExecute, Project, Research } from 'waggle-engine/workflows'
import { z } from 'zod'
import { is, mayBe } from './checks.js'

const text = is<string>()
const optionalText = is<string | undefined>()
const optionalFlag = is<boolean | undefined>()

const hive = new Hive()
const { signal } = new AbortController()

const inputs: StartInput[] = [
  { kind: 'agentRun', id: 'a', task: '', workspace: '.', mode: 'plan', images: ['a.png'], systemPrompt: '' },
  { kind: 'planAndExecute', task: '', check: ['npm test'], isolated: true, disableAskUser: true },
  { kind: 'agentRun', task: '', executor: 'opencode', allowHosts: ['example.org'], effort: 'high' },
  { kind: 'project', action: 'plan', goal: '', from: ['spec.md'] },
  { kind: 'project', action: 'recover', session: '', parallel: 2, commit: true },
  { kind: 'research', question: '', sources: ['.'], depth: 'executive', out: 'out', planOnly: true },
]
for (const input of inputs) is<RunHandle>()(await hive.start(input))

const output = z.object({ files: z.array(z.string()) })
const typed = await hive.start({ kind: 'agentRun', task: '', output })
is<string[] | undefined>()((await typed.wait()).output?.files)

const run = hive.get('a')
text(run.id)
is<RunResult>()(await run.status({ toolCalls: false }))
is<RunResult>()(await run.wait({ onQuestion: () => '', signal, pause: signal, until: signal, stay: true }))
is<{ text: string; calls: unknown[] }[]>()(await run.steps())
text(await run.answer(['a', 'b'], { questionId: 'q', resume: false }))
text(await run.review({ decision: 'approve', planHash: '', notes: '', plan: '' }, { resume: false }))
is<RunHandle>()(await run.send('', {} satisfies SendOptions))
await run.pause()
await run.resume({ maxTurns: 5 })
await run.cancel()
is<RunDiff>()(await run.diff())
is<RewindResult>()(await run.rewind({ to: 0, onClash: () => 'keep', instruction: '' }))
is<RewindResult>()(await run.undoRewind())

for await (const event of run.events({ after: '', signal })) {
  text(event.runId)
  text(event.at)
  mayBe(
    event.type,
    'started',
    'phase',
    'message',
    'model_start',
    'model_end',
    'usage',
    'tool_start',
    'tool_end',
  )
  mayBe(event.type, 'question', 'question_closed', 'review', 'review_closed', 'check', 'project', 'progress')
  mayBe(event.type, 'notice', 'parked', 'resumed', 'end', 'text', 'reasoning', 'tool_output', 'retry')
  if (event.type === 'tool_end') is<{ callId: string; isError: boolean; excerpt: string }>()(event)
  if (event.type === 'question') text(event.question.id)
  if (event.type === 'review') text(event.planHash)
  if (event.type === 'check') is<{ command: string; passed: boolean; output: string }>()(event)
  if (event.type === 'parked') is<StopReason>()(event.interrupted.reason)
  if (event.type === 'end') optionalFlag(event.verified)
}

const result = await hive.continueRun('a', '', { id: 'b', onEvent: () => undefined })
is<boolean>()(result.open)
for (const flag of [result.verified, result.isolated, result.landed]) optionalFlag(flag)
for (const each of [result.copy, result.wakeAt, result.page, result.follows, result.executor])
  optionalText(each)
is<string[] | undefined>()(result.remarks)
is<{ command: string; passed: boolean; exitCode?: number; output: string }[] | undefined>()(result.checks)

const listing = { status: 'complete', open: false, waiting: false, workspace: '.', limit: 5 } as const
is<{ runs: RunSummary[]; more: boolean }>()(await hive.list(listing))
is<RunResult>()(await hive.planProject(undefined, { from: ['spec.md'] } satisfies PlanProjectOptions))
is<Audit>()(await hive.audit([{ claim: '', quote: '' }], { judgeModel: '' }))
await hive.close()

const { code, field, next } = new WaggleError('')
is<ErrorCode>()(code)
mayBe(code, 'invalid_input', 'invalid_plan', 'not_found', 'run_ended', 'conflict', 'refused', 'forbidden')
mayBe(code, 'setup', 'unavailable')
for (const each of [field, next]) optionalText(each)

const config: WorkerConfig = { taskQueue: 'team', host: 'a', maxModelCalls: 4, grace: 0, metrics: 9464 }
is<WaggleWorker>()(await startWorker(config))

declare const children: { run: AgentRun; plan: PlanAndExecute; project: Project; research: Research }
is<Outcome>()(await children.run({ task: '' }))
is<Outcome>()(await children.plan({ task: '', workspace: '.' }))
is<Outcome>()(await children.project({ goal: '', workspace: '.' }))
is<Outcome>()(await children.research({ question: '', out: 'out' }))
