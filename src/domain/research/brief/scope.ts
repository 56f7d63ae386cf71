/** Which items a pass researches, and how deeply. */
import { PRIORITIES, type Brief, type Priority, type ScopeItem } from './index.js'
import type { Depth } from '../depth.js'

export function depthOf(brief: Brief, session?: { preferences?: { depth?: Depth } }): Depth {
  return brief.preferences.depth ?? session?.preferences?.depth ?? 'standard'
}

export function withDepth(brief: Brief, depth: Depth): Brief {
  return { ...brief, preferences: { ...brief.preferences, depth } }
}

export function byPriority(a: { priority: Priority }, b: { priority: Priority }): number {
  return PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority)
}

/** The items that a continuation changed. Flags are ignored unless the brief has `is_continuation`. */
export function flaggedItems(brief: Brief): ScopeItem[] {
  if (!brief.is_continuation) return []
  return brief.scope_items.filter(
    (item) => item.updated_in_continuation === true || item.added_in_continuation,
  )
}

/** The items to research, highest priority first. */
export function chosenItems(brief: Brief, depth: Depth): ScopeItem[] {
  const flagged = flaggedItems(brief)
  if (flagged.length > 0) return flagged.sort(byPriority)
  const items = [...brief.scope_items].sort(byPriority)
  return depth === 'executive' ? items.filter(({ priority }) => priority === items[0]?.priority) : items
}
