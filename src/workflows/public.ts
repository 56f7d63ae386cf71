/**
 * `waggle-engine/workflows`: what your own workflow needs to start a run as its child and signal it.
 * It holds none of Waggle's workflow code, which runs on Waggle's task queue:
 *
 *     executeChild<PlanAndExecute>('planAndExecute', { taskQueue: 'waggle', args: [{ task, workspace }] })
 */
import type { AgentRunInput, PlanAndExecuteInput } from '../domain/agent/input.js'
import type { ProjectInput } from '../domain/project/input.js'
import type { ResearchInput } from '../domain/research/input.js'
import type { Outcome } from '../domain/run/memo.js'

export * from './run/public-signals.js'
export type { AgentRunInput, Outcome, PlanAndExecuteInput, ProjectInput, ResearchInput }

export type AgentRun = (input: AgentRunInput) => Promise<Outcome>
export type PlanAndExecute = (input: PlanAndExecuteInput) => Promise<Outcome>
export type Project = (input: ProjectInput) => Promise<Outcome>
export type Research = (input: ResearchInput) => Promise<Outcome>
