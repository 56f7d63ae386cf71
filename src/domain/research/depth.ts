export const DEPTHS = ['executive', 'standard', 'comprehensive', 'deep_dive'] as const
export type Depth = (typeof DEPTHS)[number]

export const DEPTH_SETTINGS: Record<
  Depth,
  Record<'tasks_per_scope' | 'max_iterations' | 'target_coverage', number>
> = {
  executive: { tasks_per_scope: 1, max_iterations: 1, target_coverage: 70 },
  standard: { tasks_per_scope: 2, max_iterations: 2, target_coverage: 80 },
  comprehensive: { tasks_per_scope: 3, max_iterations: 3, target_coverage: 90 },
  deep_dive: { tasks_per_scope: 4, max_iterations: 4, target_coverage: 95 },
}

/** What depth sets beyond the planner's multipliers: a task's model calls, its findings, and a section's sentences. */
export const DEPTH_EFFORT: Record<Depth, { steps: number; findings: number; sentences: [number, number] }> = {
  executive: { steps: 5, findings: 2, sentences: [2, 4] },
  standard: { steps: 10, findings: 5, sentences: [5, 12] },
  comprehensive: { steps: 16, findings: 8, sentences: [10, 20] },
  deep_dive: { steps: 24, findings: 12, sentences: [15, 32] },
}
