import type { RunKind } from '../../domain/run/input.js'

export const KIND_NAMES: Record<RunKind, string> = {
  planAndExecute: 'Plan and execute',
  agentRun: 'Agent',
  project: 'Project',
  research: 'Research',
}

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const

const relative = new Intl.RelativeTimeFormat('en')

export function relativeTime(time: string): string {
  const ms = Date.parse(time) - Date.now()
  const [unit, size] = UNITS.find(([, each]) => Math.abs(ms) >= each) ?? []
  if (unit) return relative.format(Math.trunc(ms / size), unit)
  return ms > 2000 ? 'within a minute' : 'just now'
}

export const folderName = (path: string): string => path.split('/').findLast(Boolean) ?? path
