/** Assigns phase ids and dependencies to a proposal, keeping the sessions that the previous plan has started. */
import { oneLine } from '../../text.js'
import {
  isFinished,
  sessionKey,
  type Phase,
  type PlanContent,
  type ProjectPlan,
  type Session,
} from '../plan/index.js'
import type { PlanProposal, ProposedSession } from './proposal.js'

type ProposedPhase = PlanProposal['phases'][number]

export interface DraftSession {
  name: string
  /** Absent for a finished session, which the planner can no longer change. */
  proposed?: ProposedSession
  old?: Session
}

export interface DraftPhase {
  id: string
  name: string
  purpose: string
  old?: Phase
  rows: DraftSession[]
}

/** A form of the name that is safe in a folder name and a table cell. Sessions of two plans are matched by it. */
export const normalizeName = (name: string): string =>
  (name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join('-')

export const hasStarted = ({ status }: Session): boolean => status !== 'pending'

const hasName = (name: string) => (other: { name: string }) =>
  normalizeName(other.name) === normalizeName(name)

function groupByName<Item>(items: Item[], nameOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>()
  for (const item of items) {
    const name = normalizeName(nameOf(item))
    if (!groups.has(name)) groups.set(name, [])
    groups.get(name)?.push(item)
  }
  return groups
}

/** Matches each proposed phase to an earlier one: by name, or else by a session that they share. */
function pairPhases(proposed: ProposedPhase[], earlier: Phase[]): Map<ProposedPhase, Phase> {
  const pairs = new Map<ProposedPhase, Phase>()
  const unpaired = new Set(earlier)
  const pairBy = (matches: (phase: ProposedPhase, old: Phase) => boolean) => {
    for (const phase of proposed) {
      const old = pairs.has(phase) ? undefined : [...unpaired].find((each) => matches(phase, each))
      if (old && unpaired.delete(old)) pairs.set(phase, old)
    }
  }
  pairBy((phase, old) => hasName(phase.name)(old))
  pairBy((phase, old) => phase.sessions.some(({ name }) => old.sessions.some(hasName(name))))
  return pairs
}

/**
 * Matches each proposed session to an earlier one by name. A name may recur, so the matching phase is tried
 * first.
 */
function pairSessions(proposal: PlanProposal, previous: ProjectPlan): Map<ProposedSession, Session> {
  const phases = pairPhases(proposal.phases, previous.phases)
  const pairs = new Map<ProposedSession, Session>()
  const unpaired = groupByName(previous.sessions, ({ name }) => name)
  for (const anywhere of [false, true]) {
    for (const phase of proposal.phases) {
      for (const session of phase.sessions.filter((each) => !pairs.has(each))) {
        const sameName = unpaired.get(normalizeName(session.name)) ?? []
        const index = sameName.findIndex((old) => anywhere || phases.get(phase)?.sessions.includes(old))
        for (const old of index < 0 ? [] : sameName.splice(index, 1)) pairs.set(session, old)
      }
    }
  }
  return pairs
}

/** Each new phase takes the first free number after those before it. */
function numberPhases(phases: DraftPhase[]): DraftPhase[] {
  const taken = new Set(phases.map(({ id }) => id))
  let last = 0
  return phases.map((phase) => {
    if (phase.old) {
      last = Math.max(last, Number.parseInt(phase.id) || 0)
      return phase
    }
    while (taken.has(String(++last)));
    return { ...phase, id: String(last) }
  })
}

/** A started session keeps its phase id and its name, since they name the folder of its brief and report. */
export function assignPhases(proposal: PlanProposal, previous: ProjectPlan): DraftPhase[] {
  const previousOf = pairSessions(proposal, previous)
  const proposedFor = new Map([...previousOf].map(([proposed, old]) => [old, proposed]))
  const isKept = (old: Session) => isFinished(old) || (hasStarted(old) && proposedFor.has(old))
  const keptPhases = previous.phases.filter(({ sessions }) => sessions.some(isKept))
  const phases = keptPhases.map((old): DraftPhase => {
    const rows = old.sessions.filter(isKept).map((each) => ({
      name: each.name,
      old: each,
      proposed: isFinished(each) ? undefined : proposedFor.get(each),
    }))
    return { id: old.id, name: old.name, purpose: '', old, rows }
  })

  const continued = pairPhases(proposal.phases, keptPhases)
  let unplaced: DraftPhase[] = []
  for (const phase of proposal.phases) {
    const { name, purpose } = phase
    const rows = phase.sessions
      .map((proposed) => ({ name: normalizeName(proposed.name), proposed, old: previousOf.get(proposed) }))
      .filter(({ old }) => !old || !hasStarted(old))
    const keptPhase = continued.has(phase)
      ? phases.find(({ old }) => old === continued.get(phase))
      : undefined
    if (keptPhase) {
      Object.assign(keptPhase, { name, purpose, rows: [...keptPhase.rows, ...rows] })
      phases.splice(phases.indexOf(keptPhase), 0, ...unplaced)
      unplaced = []
    } else if (rows.length > 0) unplaced.push({ id: '', name, purpose, rows })
  }
  return numberPhases([...phases, ...unplaced])
}

/** The model cannot know the final phase ids, so it gives session names and this adds the phase. */
function dependencyResolver(phases: DraftPhase[]) {
  const all = phases.flatMap((phase) =>
    phase.rows.map((row) => ({ phase, row, key: sessionKey(phase.id, row.name) })),
  )
  const byName = groupByName(all, ({ row }) => row.name)
  const byKey = groupByName(all, ({ key }) => key)
  const finished = new Map(all.filter(({ row }) => !row.proposed).map((each) => [each.key, each]))

  return (from: DraftPhase, { proposed, old }: DraftSession): string[] => {
    const referenceTo = ({ phase, row, key }: (typeof all)[number]) => (phase === from ? row.name : key)
    if (!proposed) return (old?.dependsOn ?? []).flatMap((key) => finished.get(key) ?? []).map(referenceTo)
    const dependencies = proposed.depends_on.map((wanted) => {
      const sameName = byName.get(normalizeName(wanted.slice(wanted.lastIndexOf('/') + 1))) ?? []
      const found =
        byKey.get(normalizeName(wanted))?.find((each) => sameName.includes(each)) ??
        sameName.find(({ phase }) => phase === from) ??
        (sameName.length === 1 ? sameName[0] : undefined)
      return found ? referenceTo(found) : oneLine(wanted, 200)
    })
    return [...new Set(dependencies)]
  }
}

export function toPlanPhases(phases: DraftPhase[]): PlanContent['phases'] {
  const dependenciesOf = dependencyResolver(phases)
  return phases.map((phase) => ({
    id: phase.id,
    name: phase.name,
    purpose: phase.purpose,
    status: phase.old?.status,
    sessions: phase.rows.map((row) => ({
      name: row.name,
      status: row.old?.status ?? 'pending',
      dependsOn: dependenciesOf(phase, row),
    })),
  }))
}
