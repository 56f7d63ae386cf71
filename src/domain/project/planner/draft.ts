/** Renders a proposal as plan.md, and validates it with the same parser as any other plan. */
import { whyNoCheck } from '../../checks/cannot-fail.js'
import { asCheck } from '../files/brief.js'
import { clip } from '../../text.js'
import { readPlan, renderPlan, type PlanContent, type ProjectPlan } from '../plan/index.js'
import { goalLine } from './approval.js'
import { toPlanPhases, assignPhases, normalizeName, type DraftPhase } from './layout.js'
import type { PlanProposal } from './proposal.js'

const MAX_PROBLEMS = 20

export interface DraftPlan {
  text: string
  created: string
  phases: DraftPhase[]
  problems: string[]
}

interface DraftOptions extends Pick<PlanContent, 'goal' | 'created' | 'verify'> {
  /** The sessions of plan.md as it is now, which may be an earlier draft. They have briefs, so they need no objective. */
  current?: { name: string }[]
}

export function draftPlan(
  proposal: PlanProposal,
  previous: ProjectPlan,
  { goal, created, verify: earlierCheck, current = [] }: DraftOptions,
): DraftPlan {
  const phases = assignPhases(proposal, previous)
  const briefed = new Set(current.map(({ name }) => normalizeName(name)))
  const text = renderPlan({
    goal: goalLine(goal),
    wholeGoal: goalLine(goal) === goal.trim() ? undefined : goal,
    verify: asCheck(proposal.verify) ?? earlierCheck,
    created,
    overview: proposal.overview,
    phases: toPlanPhases(phases),
    openQuestions: proposal.open_questions,
    notes: proposal.notes,
  })
  const problems = [
    // Line numbers are dropped, since the model never sees the rendered text.
    ...readPlan(text).errors.map(({ message }) => message),
    ...phases
      .flatMap(({ rows }) => rows)
      .filter(({ name, proposed, old }) => !old && !briefed.has(name) && !proposed?.objective)
      .map(({ name }) => `The session ${name} has no objective.`),
    ...phases
      .flatMap(({ rows }) => rows)
      .flatMap(({ name, proposed }) => whyNoCheck(`The verify of ${name}`, asCheck(proposed?.verify)) ?? []),
    ...[whyNoCheck("The plan's verify", asCheck(proposal.verify)) ?? []].flat(),
  ]
  return {
    text,
    created,
    phases,
    problems: problems.slice(0, MAX_PROBLEMS).map((problem) => clip(problem, 600)),
  }
}
