/** How hard a model reasons. In a file with no imports, since `--help` lists the levels and must start quickly. */
export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const
export type Effort = (typeof EFFORTS)[number]
