import type { Audit } from '../../domain/research/claims/audit.js'
import { count, oneLine, paragraphs } from '../../domain/text.js'
import { clean } from './clean.js'
import { dim, green, red, yellow } from './style.js'

const MARKS = { supported: green('✓'), unsupported: red('✗'), unjudged: yellow('?') }

export function auditText({ claims, judge }: Audit): string {
  const rows = claims.map(({ claim, verdict, reason }, index) => {
    const line = `${MARKS[verdict]} ${index + 1}. ${clean(oneLine(claim, 200))}`
    return reason === undefined ? line : `${line}\n  ${dim(clean(reason))}`
  })
  const tally = Object.keys(MARKS).map(
    (name) => `${claims.filter(({ verdict }) => verdict === name).length} ${name}`,
  )
  const method =
    judge === undefined
      ? 'With no model, only figures and names were checked. Give --judge-model to have the rest judged.'
      : `Figures and names were checked by code, and the rest by ${judge}.`
  return paragraphs(
    rows.join('\n'),
    `${count(claims.length, 'claim')}: ${tally.join(', ')}.\n${method} The quotes were not looked up in their sources.`,
  )
}
