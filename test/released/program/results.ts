// Every field that the library gives back.
import type {
  PendingQuestion,
  ProjectPlan,
  ProjectProgress,
  ResearchProgress,
  RewindResult,
  RunDiff,
  RunEvent,
  RunResult,
} from 'waggle-engine'
import { is, mayBe } from './checks.js'

const text = is<string>()
const texts = is<string[]>()
const number = is<number>()
const flag = is<boolean>()
const optionalText = is<string | undefined>()
const optionalNumber = is<number | undefined>()
const optionalFlag = is<boolean | undefined>()

const KINDS = ['agentRun', 'planAndExecute', 'research', 'project'] as const
const SESSION_STATUSES = [
  'pending',
  'in_progress',
  'completed',
  'partial',
  'blocked',
  'waiting',
  'skipped',
] as const
const REASONS = [
  'paused',
  'budget',
  'unpriced',
  'max_turns',
  'auth',
  'quota',
  'rate_limit',
  'context_overflow',
  'filtered',
  'no_reply',
  'bad_output',
  'repeated_failure',
  'invalid_plan',
  'busy',
  'output',
  'sandbox',
  'mcp',
  'setup',
  'disk_full',
  'store',
  'folder_gone',
  'suspended',
  'host_gone',
  'unexpected',
  'cancelled',
  'rejected',
  'history_full',
  'terminated',
  'timed_out',
] as const

export function readResult(result: RunResult) {
  text(result.runId)
  mayBe(result.kind, ...KINDS)
  mayBe(result.status, 'running', 'needs_input', 'interrupted', 'complete', 'failed')
  text(result.response)
  for (const call of result.toolCalls) {
    text(call.agent)
    text(call.name)
    text(call.summary)
    is<Record<string, unknown>>()(call.input)
    optionalText(call.output)
    optionalFlag(call.isError)
  }
  for (const task of result.tasks) {
    text(task.id)
    text(task.subject)
    text(task.description)
    mayBe(task.status, 'pending', 'in_progress', 'completed', 'deleted')
    texts(task.blockedBy)
  }
  for (const usage of [result.usage, result.usageByAgent['main']]) {
    number(usage.inputTokens)
    number(usage.outputTokens)
    number(usage.cacheReadTokens)
    number(usage.cacheWriteTokens)
    number(usage.modelCalls)
    is<number | null>()(usage.cost)
  }
  optionalNumber(result.maxCost)
  optionalNumber(result.maxTokens)
  is<PendingQuestion | undefined>()(result.pendingQuestion)
  is<PendingQuestion[]>()(result.questions)
  is<{ hash: string; text: string } | undefined>()(result.plan)
  optionalText(result.planHash)
  is<ResearchProgress | undefined>()(result.research)
  is<ProjectProgress | undefined>()(result.project)
  if (result.interrupted) {
    text(result.interrupted.reason)
    mayBe(result.interrupted.reason, ...REASONS)
    text(result.interrupted.message)
    optionalText(result.interrupted.resumeWith)
  }
  optionalText(result.error)
  texts(result.notices)
  optionalText(result.lastRefusal)
  optionalText(result.next)
  optionalText(result.workspace)
  optionalText(result.host)
  optionalText(result.url)
}

export function readQuestion({ id, agent, questions }: PendingQuestion) {
  text(id)
  text(agent)
  for (const { question, header, options = [], approves } of questions) {
    text(question)
    optionalText(header)
    optionalText(approves)
    for (const option of options) {
      text(typeof option === 'string' ? option : option.label)
      if (typeof option !== 'string') optionalText(option.description)
    }
  }
}

export function readEvent(event: RunEvent) {
  switch (event.type) {
    case 'started':
      text(event.runId)
      mayBe(event.kind, ...KINDS)
      optionalText(event.workspace)
      optionalText(event.url)
      break
    case 'phase':
      text(event.phase)
      break
    case 'progress':
      is<ResearchProgress>()(event.research)
      break
    case 'project':
      is<ProjectProgress>()(event.project)
      break
    case 'notice':
      text(event.message)
      break
    case 'model_start':
      text(event.agent)
      break
    case 'text':
    case 'tool_output':
      text(event.agent)
      text(event.delta)
      break
    case 'model_end':
      text(event.agent)
      text(event.text)
      flag(event.final)
      break
    case 'tool_start':
      text(event.agent)
      text(event.name)
      text(event.summary)
      break
    case 'tool_end':
      text(event.agent)
      text(event.name)
      flag(event.isError)
      text(event.excerpt)
      break
    case 'retry':
      text(event.message)
      number(event.afterMs)
      optionalText(event.part)
  }
}

export const nameOfTool = (event: Extract<RunEvent, { type: 'tool_start' }>): string => event.name

export function readResearch(research: ResearchProgress) {
  text(research.dir)
  number(research.pass)
  number(research.round)
  number(research.maxRounds)
  number(research.coverage)
  number(research.target)
  flag(research.extractive)
  is<{ markdown: string; html: string } | undefined>()(research.report)
  for (const task of research.tasks) {
    text(task.id)
    mayBe(task.status, 'pending', 'running', 'completed', 'failed')
    text(task.description)
  }
}

const counts = is<Record<'total' | 'completed' | 'blocked' | 'skipped' | 'remaining', number>>()

export function readProgress(project: ProjectProgress) {
  counts(project.counts)
  text(project.table)
  for (const session of project.sessions) {
    text(session.key)
    mayBe(session.status, ...SESSION_STATUSES)
    optionalText(session.activity)
    optionalFlag(session.verified)
    optionalText(session.folder)
  }
}

export function readPlan(plan: ProjectPlan) {
  text(plan.goal)
  mayBe(plan.status, 'active', 'completed', 'abandoned')
  texts(plan.order)
  texts(plan.ready)
  counts(plan.counts)
  flag(plan.missing)
  for (const { line, message } of [...plan.errors, ...plan.warnings]) {
    optionalNumber(line)
    text(message)
  }
  for (const phase of plan.phases) {
    text(phase.id)
    text(phase.name)
    mayBe(phase.status, 'pending', 'in_progress', 'completed', 'archived')
    number(phase.line)
    is<ProjectPlan['sessions']>()(phase.sessions)
  }
  for (const session of plan.sessions) {
    text(session.key)
    text(session.name)
    text(session.phase)
    mayBe(session.status, ...SESSION_STATUSES)
    number(session.line)
    texts(session.needs)
    texts(session.dependsOn)
  }
}

export function readChanges(diff: RunDiff, rewound: RewindResult) {
  for (const { runId, files, notices } of [diff, rewound]) {
    text(runId)
    texts(notices)
    for (const { path, change } of files) {
      text(path)
      mayBe(change, 'added', 'modified', 'deleted')
    }
  }
  text(diff.patch)
  mayBe(rewound.status, 'complete', 'needs_input')
  number(rewound.step)
  texts(rewound.clashes)
  optionalText(rewound.undo)
  is<RunResult | undefined>()(rewound.fork)
}
