import { paragraphs } from '../../text.js'
import { asPhrase, asProse, bullets } from '../markdown.js'

interface PhaseOverview {
  id: string | number
  name: string
  purpose: string
  sessions: { name: string; objective?: string; dependsOn?: string[] }[]
}

/** A phase's _overview.md. It has no statuses, since they would drift from those in the plan. */
export function renderOverview({ id, name, purpose, sessions }: PhaseOverview): string {
  const items = sessions.map(({ name: session, objective, dependsOn = [] }) => {
    const after = dependsOn.length > 0 ? ` (after ${dependsOn.join(', ')})` : ''
    return `**${session}**${after}${objective ? `: ${objective}` : ''}`
  })
  return `${paragraphs(`# Phase ${id}: ${asPhrase(name)}`, asProse(purpose), '## Sessions', bullets(items))}\n`
}
