// Every function and method, with its fewest arguments and with every option.
import {
  Hive,
  PLAN_FS_PATH,
  PLAN_PATH,
  readProject,
  WaggleError,
  Workspace,
  type ContinueOptions,
  type PendingQuestion,
  type PlanAndExecuteOptions,
  type ProjectOptions,
  type ProjectPlan,
  type RecoverProjectOptions,
  type ResearchOptions,
  type ResumeOptions,
  type RewindOptions,
  type RewindResult,
  type RunDiff,
  type RunEvent,
  type RunOptions,
  type RunProjectOptions,
  type RunResult,
  type UndoRewindOptions,
} from 'waggle-engine'
import { is } from './checks.js'

const hive = new Hive()
const workspace = new Workspace({ root: '.' })
const { signal } = new AbortController()
const givesResult = is<Promise<RunResult>>()

is<string>()(PLAN_PATH)
is<string>()(PLAN_FS_PATH)
is<string>()(new Workspace().root)
is<string>()(new Workspace({}).root)
is<unknown>()(workspace.read('notes.md'))
is<{ name: string } | undefined>()(workspace.read<{ name: string }>('package.json'))
for (const content of ['text', new Uint8Array(), { any: 'value' }]) workspace.write('file', content)
is<boolean>()(workspace.has('file'))
is<boolean>()(workspace.delete('file'))
is<string[]>()(workspace.list())
is<string[]>()(workspace.list('src'))

is<Error>()(new WaggleError('No such order.'))
is<Error>()(new WaggleError('No such order.', { cause: new Error() }))
export class OrderError extends WaggleError {}
export const explain = (error: unknown): string => (error instanceof WaggleError ? error.message : '')

// An option type must keep each field, which a spread into an object literal does not check.
declare function takes<Options>(): <Given extends Options>(
  given: Given & Record<Exclude<keyof Given, keyof Options>, never>,
) => Options

const follower = {
  onEvent: (event: RunEvent) => console.log(event.type),
  onQuestion: (question: PendingQuestion, context: { signal: AbortSignal }) =>
    context.signal.aborted ? undefined : question.id,
  signal,
  pause: signal,
  stay: true,
}
const reviewer = {
  ...follower,
  onPlan: (plan: { hash: string; text: string }) => ({ decision: 'approve' as const, plan: plan.text }),
}
const settings = {
  model: 'openai:gpt-5',
  planModel: 'openai:gpt-5',
  subAgentModel: 'openai:gpt-5',
  maxCost: 2.5,
  maxTokens: 1_000_000,
  maxTurns: 20,
  maxContextTokens: 100_000,
  approveTools: ['shell'],
  mcpConfig: 'mcp.json',
  sandbox: 'off' as 'on' | 'off',
  allowNetwork: true,
  commandTimeout: 60,
  hostTimeout: 30,
  historyLimit: 500,
  yes: true,
}
const common = { ...reviewer, ...settings, id: 'id' }

givesResult(hive.run('task'))
givesResult(
  hive.run('task', takes<RunOptions>()({ ...follower, workspace, id: 'id', conversationId: 'chat' })),
)
givesResult(hive.run('task', { mode: 'plan', workspace: { root: '/srv/app' } }))
givesResult(
  hive.run('task', { mode: 'execute', onQuestion: async ({ questions }) => questions.map(() => 'Yes') }),
)
givesResult(hive.run('task', { onEvent: async (event) => is<RunEvent>()(event) }))

givesResult(hive.planAndExecute('task'))
givesResult(hive.planAndExecute('task', takes<PlanAndExecuteOptions>()({ ...reviewer, workspace, id: 'id' })))
givesResult(
  hive.planAndExecute('task', {
    workspace: { root: '/srv/app' },
    onQuestion(question, { signal }) {
      is<PendingQuestion>()(question)
      is<AbortSignal>()(signal)
      return ['One', 'Two']
    },
    async onPlan({ hash, text }, { signal }) {
      is<string>()(hash)
      is<string>()(text)
      if (signal.aborted) return undefined
      return text ? { decision: 'revise', notes: 'Shorter' } : { decision: 'reject' }
    },
  }),
)

givesResult(hive.resume('id'))
givesResult(hive.resume('id', takes<ResumeOptions>()({ ...reviewer, ...settings })))
givesResult(hive.cancel('id'))
givesResult(hive.inspect('id'))
is<Promise<void>>()(hive.answer('id', 'Yes'))
is<Promise<void>>()(hive.answer('id', ['One', 'Two'], { questionId: 'q1' }))
is<Promise<void>>()(hive.review('id', { decision: 'approve', notes: 'Go', plan: 'Edited', planHash: 'hash' }))
is<Promise<void>>()(hive.review('id', { decision: 'revise', notes: 'Shorter' }))
is<Promise<void>>()(hive.review('id', { decision: 'reject' }))

const project = { ...common, workspace: { root: '.' } }
const work = { ...project, parallel: 2, commit: true }
givesResult(hive.planProject('goal'))
givesResult(hive.planProject('goal', takes<ProjectOptions>()(project)))
givesResult(hive.runProject())
givesResult(hive.runProject(takes<RunProjectOptions>()({ ...work, next: true })))
givesResult(hive.recoverProject())
givesResult(hive.recoverProject(takes<RecoverProjectOptions>()({ ...work, session: 'api' })))
is<Promise<void>>()(hive.abandonProject())
is<Promise<void>>()(hive.abandonProject({ workspace }))
is<Promise<void>>()(hive.archivePhase(1))
is<Promise<void>>()(hive.archivePhase('1', { workspace }))
is<Promise<ProjectPlan>>()(readProject())
is<Promise<ProjectPlan>>()(readProject(workspace))
is<Promise<ProjectPlan>>()(readProject({ root: '.' }))

const research = {
  ...common,
  depth: 'executive' as string,
  planOnly: true,
  sources: ['docs'],
  search: 'brave' as 'searxng' | 'brave' | 'tavily',
  includeDomains: ['example.org'],
  excludeDomains: ['example.com'],
}
givesResult(hive.research('question'))
givesResult(hive.research({ question: 'question' }, { workspace }))
givesResult(hive.research({ brief: 'brief.json' }))
givesResult(hive.research({ brief: { goal: 'Bees' } }))
givesResult(
  hive.research('question', takes<ResearchOptions>()({ ...research, out: 'out', workspace: { root: '.' } })),
)
givesResult(hive.continueResearch('out'))
givesResult(
  hive.continueResearch('out', 'more', takes<ContinueOptions>()({ ...research, brief: 'brief.json' })),
)
givesResult(hive.continueResearch('out', undefined, { brief: { goal: 'Bees' } }))

const givesRewind = is<Promise<RewindResult>>()
is<Promise<RunDiff>>()(hive.diff('id'))
givesRewind(hive.rewind('id', { to: 0 }))
givesRewind(hive.rewind('id', takes<RewindOptions>()({ ...common, to: 2, instruction: 'Try again' })))
givesRewind(hive.undoRewind('id'))
const choices: UndoRewindOptions[] = [
  { onClash: 'keep' },
  { onClash: 'restore' },
  { onClash: (path: string) => (path ? 'keep' : undefined) },
  { onClash: async (path) => (path.endsWith('.md') ? 'restore' : undefined) },
]
for (const { onClash } of choices) {
  givesRewind(hive.rewind('id', { to: 1, onClash }))
  givesRewind(hive.undoRewind('id', { onClash }))
}
