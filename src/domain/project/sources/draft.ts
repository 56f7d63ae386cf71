/** Applies a run's sources to a proposal. */
import { paragraphs } from '../../text.js'
import type { PlanProposal, ProposedSession } from '../planner/proposal.js'
import { withQuotes, withTasks } from './brief.js'
import { linkTasks, type LinkedProposal } from './link.js'
import { listIn } from './mentions.js'
import { partPicker, partsOf } from './parts.js'
import type { ImportedSources } from './review.js'

/** Adds a session's share of the sources to its brief. `isRewritten` is false for a brief that is otherwise kept. */
export type AddSources = (session: ProposedSession, brief: string, isRewritten: boolean) => string

export function applySources(
  proposal: PlanProposal,
  imported?: ImportedSources,
): Omit<LinkedProposal, 'held'> & { addSources: AddSources } {
  const unchanged: LinkedProposal = { proposal, held: new Map(), faults: [], remarks: [] }
  if (!imported) return { ...unchanged, addSources: (_, brief) => brief }
  const { sources, graph, sessionTasks } = imported
  const { held, ...linked } = graph.tasks.length > 0 ? linkTasks(proposal, graph, sessionTasks) : unchanged
  const pickParts = partPicker(partsOf(sources))
  return {
    ...linked,
    addSources(session, brief, isRewritten) {
      const tasks = held.get(session) ?? []
      const about = paragraphs(
        session.name,
        session.objective,
        ...session.criteria,
        ...tasks.map(({ title }) => title),
      )
      const parts = pickParts(about, listIn(session.source_parts).map(Number))
      return withQuotes(withTasks(brief, tasks, graph, isRewritten), parts, isRewritten)
    },
  }
}
