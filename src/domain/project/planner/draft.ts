/** From a proposal to the text of plan.md, and its faults by the rules that every plan is read with. */
import { clip } from '../../text.js'
import { readPlan, renderPlan, type PlanDraft, type ProjectPlan } from '../plan/index.js'
import { goalLine } from './approval.js'
import { draftPhases, layOut, type LaidPhase } from './layout.js'
import type { Proposal } from './proposal.js'

const MAX_FAULTS = 20

export interface Draft {
  text: string
  created: string
  phases: LaidPhase[]
  faults: string[]
}

export function draftPlan(
  proposal: Proposal,
  previous: ProjectPlan,
  { goal, created }: Pick<PlanDraft, 'goal' | 'created'>,
): Draft {
  const phases = layOut(proposal, previous)
  const text = renderPlan({
    goal: goalLine(goal),
    created,
    overview: proposal.overview,
    phases: draftPhases(phases),
    openQuestions: proposal.open_questions,
    notes: proposal.notes,
  })
  const faults = [
    // Without their lines, since the model never sees this text.
    ...readPlan(text).errors.map(({ message }) => message),
    ...phases
      .flatMap(({ rows }) => rows)
      .filter(({ proposed, old }) => !old && !proposed?.objective)
      .map(({ name }) => `The session ${name} has no objective.`),
  ]
  return { text, created, phases, faults: faults.slice(0, MAX_FAULTS).map((fault) => clip(fault, 600)) }
}
