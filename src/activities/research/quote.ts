/** The activities of a task with no model, which quotes the passages that match best. */
import { z } from 'zod'
import { researchData, type ResearchData } from '../../adapters/research/data.js'
import type { TaskAssignment, TaskSources } from '../../domain/research/assignment.js'
import { findingSchema, type Finding } from '../../domain/research/findings.js'
import { addFinding } from '../../domain/research/investigation/log.js'
import type { Gap } from '../../domain/research/sources.js'
import type { Step } from '../step/context.js'

export const verifiedEntry = (data: ResearchData, taskId: string, key: string) =>
  data.entry(`tasks/${taskId}/verified/${key}`, z.array(findingSchema))

export async function quotePassages(
  { assignment, material: { corpus, sourceIds } }: { assignment: TaskAssignment; material: TaskSources },
  step: Step,
): Promise<{ key: string }> {
  const { task, topic, language } = assignment
  // Loaded lazily, since its stemmers are large and only research needs them.
  const { quoteAnswers } = await import('../../adapters/research/corpus/search.js')
  const key = 'quoted'
  await verifiedEntry(researchData(step.store, step.uid), task.id, key).once(() =>
    quoteAnswers(step, { corpus, sourceIds, task, topic, language, round: task.round }),
  )
  return { key }
}

export async function closeTask(
  { taskId, keys, gaps }: { taskId: string; keys: string[]; gaps: Gap[] },
  step: Step,
): Promise<{ findings: number; gaps: number }> {
  const data = researchData(step.store, step.uid)
  const verified = await Promise.all(keys.map((key) => verifiedEntry(data, taskId, key).require()))
  const findings: Finding[] = []
  for (const finding of verified.flat()) addFinding(findings, finding)
  await data.outcome(taskId).write({ findings, gaps })
  return { findings: findings.length, gaps: gaps.length }
}
