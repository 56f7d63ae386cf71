/** The activities of a task that 0.1.0 began, which reads a fixed list of passages. */
import { z } from 'zod'
import { researchData } from '../../../adapters/research/data.js'
import type { TaskAssignment, TaskSources } from '../../../domain/research/assignment.js'
import { previewOf, taskPassageSchema, withPreviews } from '../../../domain/research/released/passages.js'
import { queryRequest, readingRequest } from '../../../domain/research/released/prompts.js'
import { proposedFindingsSchema, verifyAll } from '../../../domain/research/released/verify.js'
import type { Proposed, Repair } from '../../../domain/run/proposals.js'
import type { Step } from '../../step/context.js'
import { promptBudget, propose } from '../../shared/propose.js'
import { verifiedEntry } from '../quote.js'

const MAX_PASSAGES = 30

interface TaskAttempt {
  assignment: TaskAssignment
  /** The fraction of the prompt budget to use. Below 1 after the model has rejected a request as too long. */
  share: number
  repair?: Repair
}

function taskData({ store, uid }: Step, taskId: string) {
  const data = researchData(store, uid)
  return {
    ...data,
    passages: data.entry(`tasks/${taskId}/passages`, z.array(taskPassageSchema)),
    verified: (key: string) => verifiedEntry(data, taskId, key),
  }
}

export async function proposeQuery(
  { assignment, share, repair, database, schema }: TaskAttempt & { database: number; schema: string },
  step: Step,
): Promise<Proposed<{ sql: string }>> {
  return propose(
    {
      path: `${assignment.task.id}/query-${database}/${share}`,
      purpose: 'researchTask',
      repair,
      ...queryRequest(assignment, schema, (await promptBudget(step, 'researchTask')) * share),
      schema: z.object({ sql: z.string().max(10_000) }),
    },
    step,
  )
}

export async function choosePassages(
  { assignment: { task, topic }, material: sources }: { assignment: TaskAssignment; material: TaskSources },
  step: Step,
): Promise<{ passages: number }> {
  const data = taskData(step, task.id)
  const chosen = await data.passages.once(async () => {
    const { corpus, sourceIds, answerIds } = sources
    const queries = [...new Set([...task.questions, ...task.search_queries, topic])]
    const { retrieve } = await import('../../../adapters/research/corpus/search.js')
    const spreadsSources = task.kind === 'overview'
    const ranked = await retrieve(step, { corpus, sourceIds, queries, limit: MAX_PASSAGES, spreadsSources })
    const queryResults = await Promise.all(answerIds.map(data.readDocument))
    return withPreviews(queryResults.map(previewOf), ranked)
  })
  return { passages: chosen.length }
}

/** One model call over the passages that fit, starting at `from`. Verified findings are stored under its `head`. */
export async function readPassages(
  { assignment, share, repair, from }: TaskAttempt & { from: number },
  step: Step,
): Promise<Proposed<{ read: number; answered: number[] }>> {
  const { task } = assignment
  const data = taskData(step, task.id)
  const earlier = await Promise.all((task.depends_on ?? []).map((id) => data.outcome(id).read()))
  const { shown, ...request } = readingRequest({
    assignment,
    known: earlier.flatMap((outcome) => outcome?.findings ?? []),
    passages: (await data.passages.require()).slice(from),
    budget: (await promptBudget(step, 'researchTask')) * share,
  })
  const path = `${task.id}/read-${from}/${share}`
  const { head, value, faults } = await propose(
    { path, purpose: 'researchTask', repair, ...request, schema: proposedFindingsSchema(task.kind) },
    step,
  )
  if (!value) return { head, faults }

  const sources = await Promise.all(
    [...new Set(shown.map(({ sourceId }) => sourceId))].map(data.readDocument),
  )
  const documents = new Map(sources.map((source) => [source.id, source]))
  const candidates = value.findings.map((found) => ({ ...found, claim: step.redact(found.claim) }))
  const verified = verifyAll(candidates, { task, passages: shown, documents })
  await data.verified(head).write(verified.findings)
  const answered = [...new Set(verified.findings.map(({ question }) => task.questions.indexOf(question)))]
  return { head, value: { read: shown.length, answered }, faults: verified.problems.map(step.redact) }
}
