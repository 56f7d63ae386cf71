/** The steps of a research task that turn sources into findings. */
import { z } from 'zod'
import { researchData } from '../../adapters/research/data.js'
import type { Assignment, Material } from '../../domain/research/extraction/assignment.js'
import {
  acrossSources,
  openingOf,
  readableSchema,
  withOpenings,
} from '../../domain/research/extraction/passages.js'
import { queryRequest, readingRequest } from '../../domain/research/extraction/prompts.js'
import { candidatesSchema, numbered, verifyAll } from '../../domain/research/extraction/verify.js'
import { findingSchema } from '../../domain/research/findings.js'
import type { Gap } from '../../domain/research/sources.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import type { Step } from '../step/context.js'
import { promptBudget, propose } from '../shared/propose.js'
import { quoteAnswers, retrieve } from './corpus/read.js'

const MAX_PASSAGES = 30

export interface Attempt {
  assignment: Assignment
  /** The part of the prompt budget to use: less than 1 after the model has refused a request as too long. */
  share: number
  repair?: Repair
}

function taskData({ store, uid }: Step, taskId: string) {
  const data = researchData(store, uid)
  return {
    ...data,
    passages: data.entry(`tasks/${taskId}/passages`, z.array(readableSchema)),
    verified: (key: string) => data.entry(`tasks/${taskId}/verified/${key}`, z.array(findingSchema)),
  }
}

export async function proposeQuery(
  { assignment, share, repair, database, schema }: Attempt & { database: number; schema: string },
  step: Step,
): Promise<Proposed<{ sql: string }>> {
  return propose(
    {
      path: `${assignment.task.id}/query-${database}/${share}`,
      purpose: 'researchTask',
      repair,
      ...queryRequest(assignment, schema, promptBudget(step, 'researchTask') * share),
      schema: z.object({ sql: z.string().max(10_000) }),
    },
    step,
  )
}

export async function choosePassages(
  { assignment: { task, topic }, material }: { assignment: Assignment; material: Material },
  step: Step,
): Promise<{ passages: number }> {
  const data = taskData(step, task.id)
  const chosen = await data.passages.once(async () => {
    const { corpus, sourceIds, answerIds } = material
    const queries = [...new Set([...task.questions, ...task.search_queries, topic])]
    const ranked = await retrieve(step, { corpus, sourceIds, queries, limit: MAX_PASSAGES })
    const answers = await Promise.all(answerIds.map(data.readDocument))
    return withOpenings(answers.map(openingOf), task.kind === 'overview' ? acrossSources(ranked) : ranked)
  })
  return { passages: chosen.length }
}

/** One model call over the passages that fit, starting at `from`. What passes is stored under the call's head. */
export async function readPassages(
  { assignment, share, repair, from }: Attempt & { from: number },
  step: Step,
): Promise<Proposed<{ read: number; answered: number[] }>> {
  const { task } = assignment
  const data = taskData(step, task.id)
  const earlier = await Promise.all((task.depends_on ?? []).map((id) => data.outcome(id).read()))
  const { shown, ...request } = readingRequest({
    assignment,
    known: earlier.flatMap((outcome) => outcome?.findings ?? []),
    passages: (await data.passages.require()).slice(from),
    budget: promptBudget(step, 'researchTask') * share,
  })
  const path = `${task.id}/read-${from}/${share}`
  const { head, value, faults } = await propose(
    { path, purpose: 'researchTask', repair, ...request, schema: candidatesSchema(task.kind) },
    step,
  )
  if (!value) return { head, faults }

  const sources = await Promise.all(
    [...new Set(shown.map(({ sourceId }) => sourceId))].map(data.readDocument),
  )
  const documents = new Map(sources.map((source) => [source.id, source]))
  const candidates = value.findings.map((found) => ({ ...found, claim: step.redact(found.claim) }))
  const verdict = verifyAll(candidates, { task, passages: shown, documents })
  await data.verified(head).write(verdict.findings)
  const answered = [...new Set(verdict.findings.map(({ question }) => task.questions.indexOf(question)))]
  return { head, value: { read: shown.length, answered }, faults: verdict.faults.map(step.redact) }
}

/** The reading of a run with no model. */
export async function quotePassages(
  { assignment, material }: { assignment: Assignment; material: Material },
  step: Step,
): Promise<{ key: string }> {
  const { task, topic, language } = assignment
  const { corpus, sourceIds } = material
  const key = 'quoted'
  await taskData(step, task.id)
    .verified(key)
    .once(() => quoteAnswers(step, { corpus, sourceIds, task, topic, language, round: task.round }))
  return { key }
}

export async function closeTask(
  { taskId, keys, gaps }: { taskId: string; keys: string[]; gaps: Gap[] },
  step: Step,
): Promise<{ findings: number; gaps: number }> {
  const data = taskData(step, taskId)
  const verified = await Promise.all(keys.map((key) => data.verified(key).require()))
  const findings = numbered(taskId, verified.flat())
  await data.outcome(taskId).write({ findings, gaps })
  return { findings: findings.length, gaps: gaps.length }
}
