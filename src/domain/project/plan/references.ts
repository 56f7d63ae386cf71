// Resolves the references in Depends On cells to sessions and phases.
import { fold, plain, quoted } from './markdown.js'
import { phaseKey, type PlanProblem, type Phase, type Session } from './model.js'
import { suggester } from './suggest.js'
import { cellOf, cellText, type TableRow } from './tables.js'

export const NO_DEPENDENCY = /^(none|n\/a|[\p{Pd}−]*)$/iu

export interface ListedSession {
  session: Session
  row: TableRow
}

export interface Listing {
  phase: Phase
  entries: ListedSession[]
}

interface PhaseScope extends Listing {
  position: number
  byName: Map<string, Session>
  byNumber: Map<number, Session[]>
}

type ResolvedReference = { scope: PhaseScope; session?: Session } | { problem: string }

export function referencesIn(row: TableRow): string[] {
  return plain(cellOf(row, 'needs')?.text.trim() ?? '')
    .split(/[,;]|<br ?\/?>/i)
    .map((reference) => reference.trim())
    .filter((reference) => !NO_DEPENDENCY.test(reference))
}

export function numberIn(text: string): number | undefined {
  const digits = /^(?:session-?)?#?(\d+)\.?$/.exec(text)?.[1]
  return digits === undefined ? undefined : Number(digits)
}

/** Fills in each session's `needs`. */
export function resolveReferences(listings: Listing[], errors: PlanProblem[]): void {
  const scopes = listings.map(scopeOf)
  const resolve = resolver(scopes)
  for (const ownPhase of scopes) {
    for (const { session, row } of ownPhase.entries) {
      const needs = new Set<string>()
      for (const reference of new Set(referencesIn(row))) {
        const addError = (text: string) =>
          errors.push({ line: session.line, message: `${session.name} depends on ${text}` })
        const target = resolve(reference, ownPhase)
        if ('problem' in target) addError(`${quoted(reference)}, ${target.problem}`)
        else if (target.session === session) addError('itself. Remove that dependency.')
        else if (!target.session && target.scope === ownPhase)
          addError('its own phase, and so on itself. Name the sessions that it needs.')
        else {
          const key = target.session?.key ?? phaseKey(target.scope.phase.id)
          needs.add(key)
          if (target.scope.position > ownPhase.position)
            addError(
              `${key}, but sessions can only depend on the same or earlier phases, not on a later phase. Move one of them.`,
            )
        }
      }
      session.needs = [...needs]
    }
  }
}

function scopeOf(listing: Listing, position: number): PhaseScope {
  const scope: PhaseScope = { ...listing, position, byName: new Map(), byNumber: new Map() }
  for (const [index, { session, row }] of listing.entries.entries()) {
    keepFirst(scope.byName, fold(session.name), session)
    const number = cellOf(row, 'number') ? numberIn(cellText(row, 'number')) : index + 1
    if (number !== undefined) keepFirst(scope.byNumber, number, []).push(session)
  }
  return scope
}

export function keepFirst<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): Value {
  const kept = map.get(key) ?? value
  map.set(key, kept)
  return kept
}

function resolver(scopes: PhaseScope[]): (reference: string, ownPhase: PhaseScope) => ResolvedReference {
  const phases = new Map<string, PhaseScope>()
  for (const scope of scopes) keepFirst(phases, fold(phaseKey(scope.phase.id)), scope)
  for (const scope of scopes) keepFirst(phases, fold(phaseKey(scope.phase.name)), scope)
  const names = new Map<string, Session>()
  const numbers = new Map<number, Session[]>()
  for (const { byName, byNumber } of scopes) {
    for (const [name, session] of byName) keepFirst(names, name, session)
    for (const [number, sessions] of byNumber) keepFirst(numbers, number, sessions)
  }
  const suggest = suggester()
  const findPhase = (name: string) => phases.get(name.replace(/^phase(?=\d)/, 'phase-'))

  function findIn(scope: PhaseScope, name: string, ownPhase: PhaseScope): ResolvedReference {
    const number = numberIn(name) ?? NaN
    const named = scope.byName.get(name)
    const [session, duplicate] = named ? [named] : (scope.byNumber.get(number) ?? [])
    if (duplicate)
      return { problem: `but more than one row of phase ${scope.phase.id} has that number. Write the name.` }
    if (session) return { scope, session }

    const elsewhere = names.get(name) ?? numbers.get(number)?.[0]
    if (elsewhere)
      return { problem: `which is not in phase ${scope.phase.id}. Did you mean ${elsewhere.key}?` }
    const similar = suggest(name, scope.byName) ?? suggest(name, names)
    if (!similar) return { problem: 'which is unknown. Correct the name, or add that session.' }
    return {
      problem: `which is unknown. Did you mean ${similar.phase === ownPhase.phase.id ? similar.name : similar.key}?`,
    }
  }

  return (reference, ownPhase) => {
    const slash = reference.indexOf('/')
    const name = fold(reference.slice(slash + 1).trim())
    if (slash < 0) {
      const wholePhase = ownPhase.byName.has(name) ? undefined : findPhase(name)
      return wholePhase ? { scope: wholePhase } : findIn(ownPhase, name, ownPhase)
    }
    const scope = findPhase(fold(reference.slice(0, slash).trim()))
    if (scope) return name === '' ? { scope } : findIn(scope, name, ownPhase)
    const meant = names.get(name)
    const fix = meant ? `Did you mean ${meant.key}?` : 'Write phase-N/name, with N from its heading.'
    return { problem: `but that phase is unknown. ${fix}` }
  }
}
