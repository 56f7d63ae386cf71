/** The activities around a research task's agent loop. */
import { z } from 'zod'
import { researchData } from '../../adapters/research/data.js'
import { researchTools } from '../../adapters/research/tools/index.js'
import { stepKey } from '../../adapters/store/store.js'
import type { TaskAssignment } from '../../domain/research/assignment.js'
import type { Verdict } from '../../domain/research/claims/claim.js'
import { DEPTH_EFFORT } from '../../domain/research/depth.js'
import { claimOf, type Finding } from '../../domain/research/findings.js'
import { isLead, type TaskLog } from '../../domain/research/investigation/log.js'
import { describeTask, taskSystem } from '../../domain/research/investigation/prompts.js'
import { feedbackFor, hasTriedNothing, sortedByVerdict } from '../../domain/research/investigation/review.js'
import type { Gap, GuessedEncoding } from '../../domain/research/sources.js'
import { oneLine } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { queueClaims, verdictOn } from './judge.js'

interface OpenTask {
  assignment: TaskAssignment
  root: string
  corpus?: string
  /** What the plan's searches fetched, and what its requests to APIs did. */
  pageIds: string[]
  answerIds: string[]
  schemas: string[]
  gaps: Gap[]
  guessed: GuessedEncoding[]
}

const dataOf = ({ store, uid }: Step) => researchData(store, uid)

/** Stores the agent's spec and its first messages. There is no head if the task has no source at all. */
export async function openTask(input: OpenTask, step: Step): Promise<{ head?: string; allowance: number }> {
  const { assignment, root, corpus, schemas, gaps, guessed } = input
  const { task, depth = 'standard' } = assignment
  const [{ Investigation }, { firstPassages }] = await Promise.all([
    import('../../adapters/research/tools/investigation.js'),
    import('../../adapters/research/tools/first-passages.js'),
  ])
  const data = dataOf(step)
  const sources = await data.sources.require()
  await data.task(task.id).setup.create({ task, corpus, schemas })
  const hasDatabases = schemas.some(Boolean)
  const allowance = DEPTH_EFFORT[depth].steps
  const head = stepKey(step.uid, [task.id, 'base'])
  // A task that the budget stopped starts from the same messages, and so finds its stored replies.
  if (await step.data.node(head).read()) return { head, allowance }

  const opening = await Investigation.run(step, task.id, async (investigation) => {
    const { log, library } = investigation
    Object.assign(log, { gaps, guessed })
    const searchesWeb = sources.search !== undefined || sources.apis.some((url) => url.includes('{query}'))
    const hasSource = corpus !== undefined || library.entries.length > 0 || hasDatabases
    // A search that found nothing can be tried with other words. One that failed would fail again.
    if (!hasSource && !(searchesWeb && gaps.some(({ kind, what }) => kind !== 'failed' || what !== 'search')))
      return undefined
    const hasTables =
      hasDatabases || library.tables.length > 0 || sources.search !== undefined || sources.urls.length > 0
    return {
      abilities: { searchesWeb, hasTables },
      texts: [
        describeTask(assignment, investigation.promptTokens),
        await firstPassages(investigation, input),
      ],
    }
  })
  if (!opening) return { allowance }

  await step.data.spec(task.id).create({
    access: 'read',
    workspace: { root, scratch: false },
    system: taskSystem(assignment),
    tools: researchTools
      .filter(({ needs }) => !needs || opening.abilities[needs])
      .map(({ definition }) => definition),
    subAgents: [],
    subAgent: 'research',
    isResearchTask: true,
    hasDatabases,
  })
  // Two messages, since a compaction keeps the first whole and may drop the passages.
  await step.data
    .node(head)
    .create({ kind: 'base', messages: opening.texts.map((text) => ({ role: 'user', text })) })
  return { head, allowance }
}

const readLog = (taskId: string, step: Step): Promise<TaskLog> => dataOf(step).task(taskId).log.require()

async function judged({ findings }: TaskLog, step: Step) {
  const pairs = findings.map(async (finding): Promise<[Finding, Verdict | undefined]> => [
    finding,
    await verdictOn(claimOf(finding), step),
  ])
  return sortedByVerdict(await Promise.all(pairs))
}

export async function queueTaskClaims(
  { taskId }: { taskId: string },
  step: Step,
): Promise<{ batches: string[] }> {
  const { findings } = await readLog(taskId, step)
  return queueClaims(findings.filter((finding) => !isLead(finding)).map(claimOf), step)
}

interface Review {
  feedback?: string
  ignoresTools?: boolean
}

/** Stored, since a task that runs again must be told the same to find its stored replies. */
function storedReview(taskId: string, review: number, step: Step): Promise<Review> {
  const data = dataOf(step)
  const entry = (number: number) =>
    data.entry(
      `tasks/${taskId}/reviews/${number}`,
      z.object({ feedback: z.string().optional(), ignoresTools: z.boolean().optional() }),
    )
  return entry(review).once(async () => {
    const [{ task }, log] = await Promise.all([data.task(taskId).setup.require(), readLog(taskId, step)])
    const isUnread = log.passages.length > 0 && log.refused.length === 0 && hasTriedNothing(log)
    if (review > 1 && isUnread) return { ignoresTools: true }
    const feedback = feedbackFor(task, log, await judged(log, step), review === 1)
    return feedback === (await entry(review - 1).read())?.feedback ? {} : { feedback }
  })
}

/** Finishes a task that is not to be sent back, which saves a step. */
export async function reviewTask(
  { review, ...task }: { taskId: string; note: string; review: number },
  step: Step,
): Promise<Review & { result?: Awaited<ReturnType<typeof finishTask>> }> {
  const found = await storedReview(task.taskId, review, step)
  return found.ignoresTools || found.feedback !== undefined ? found : { result: await finishTask(task, step) }
}

export async function finishTask({ taskId, note }: { taskId: string; note: string }, step: Step) {
  const log = await readLog(taskId, step)
  const { findings, leads, refused } = await judged(log, step)
  const { gaps, searches, guessed } = log
  await dataOf(step)
    .outcome(taskId)
    .write({
      findings,
      leads,
      refused: [...log.refused, ...refused],
      gaps,
      searches,
      note: step.redact(oneLine(note, 400)) || undefined,
    })
  return { findings: findings.length, gaps: gaps.length, ...(guessed.length > 0 && { guessed }) }
}
