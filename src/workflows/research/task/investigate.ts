import type { Gap } from '../../../domain/research/sources.js'
import { runAgent } from '../../agent/executor.js'
import { newAgent } from '../../agent/state.js'
import type { ChildRun } from '../../run/child-run.js'
import { StepFailed } from '../../run/step.js'
import { repaired } from '../../run/repair.js'
import { endsTask, isOverBudget } from '../budget.js'
import { judge } from '../judge.js'
import { gather } from './gather.js'
import { assignmentOf, type ResearchTaskInput, type TaskResult } from './input.js'

const MAX_REVIEWS = 2

type TaskState = NonNullable<ResearchTaskInput['carried']>

/** Runs the plan's searches, and starts the agent's transcript with the best passages. Undefined if there is nothing to read. */
async function start(run: ChildRun, input: ResearchTaskInput, dir: string): Promise<TaskState | undefined> {
  const assignment = assignmentOf(input)
  const gaps: Gap[] = []
  const schemas = input.sources.databases.map(() => '')
  const { pageIds, answerIds, guessed } = await gather(
    run,
    assignment,
    input.sources,
    gaps,
    ({ index, schema }) => {
      schemas[index] = schema
      return Promise.resolve([])
    },
  )
  const { head, allowance } = await run
    .anywhere('choose the first passages')
    .openTask({ assignment, root: dir, corpus: input.corpus, pageIds, answerIds, schemas, gaps, guessed })
  return head === undefined
    ? undefined
    : { agent: { ...newAgent(assignment.task.id, '', { head }), inbox: [], allowance }, reviews: 0 }
}

async function judgeFindings(run: ChildRun, taskId: string): Promise<{ wasCut?: true }> {
  return judge(run, taskId, await run.anywhere('list the claims').queueTaskClaims({ taskId }))
}

/** For a model that calls no tool, even when it is reminded. */
async function askForFindings(run: ChildRun, taskId: string): Promise<{ wasCut?: true }> {
  await repaired(run, 'findings', (repair) =>
    run.anywhere('model: list the findings', { giveUpOn: endsTask }).proposeFindings({ taskId, repair }),
  )
  return judgeFindings(run, taskId)
}

const finish = (run: ChildRun, taskId: string, note = ''): Promise<TaskResult> =>
  run.anywhere('store the findings').finishTask({ taskId, note })

/** The agent works until it stops. Its findings are then judged, and it may be sent back to work with the verdicts. */
async function work(run: ChildRun, input: ResearchTaskInput, carried: TaskState): Promise<TaskResult> {
  const { agent } = carried
  const taskId = input.task.id
  for (;;) {
    const note = await runAgent(run, agent, {
      continueAsNew: () => run.continueAsNew({ ...input, carried }),
      giveUpOn: endsTask,
    })
    const { wasCut } = await judgeFindings(run, taskId)
    if (wasCut || carried.reviews === MAX_REVIEWS || agent.turns >= (agent.allowance ?? 0))
      return { ...(await finish(run, taskId, note)), wasCut }
    const {
      result,
      feedback = '',
      ignoresTools,
    } = await run.anywhere('read the verdicts').reviewTask({ taskId, note, review: ++carried.reviews })
    if (result) return result
    if (ignoresTools) {
      const asked = await askForFindings(run, taskId)
      return { ...(await finish(run, taskId, note)), wasCut: asked.wasCut }
    }
    Object.assign(agent, { inbox: [{ say: feedback }], misses: 0 })
  }
}

export async function investigate(run: ChildRun, input: ResearchTaskInput, dir: string): Promise<TaskResult> {
  const taskId = input.task.id
  const state = input.carried ?? (await start(run, input, dir))
  if (!state) return finish(run, taskId)
  try {
    return await work(run, input, state)
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    // What it recorded before it was stopped still counts.
    await judgeFindings(run, taskId)
    const result = await finish(run, taskId)
    if (isOverBudget(error)) return { ...result, wasCut: true }
    throw error
  }
}
