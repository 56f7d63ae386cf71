/** .ctx/state.md, where a field is a `Mode: idle` line, or a heading with its value under it. */
import { asPhrase, joinLines, lineEndOf, linesOf, outlineOf, titleKey, type Line } from '../markdown.js'

export type ProjectMode = 'idle' | 'planning' | 'executing' | 'recovering' | 'waiting'

const LABELS = {
  mode: 'Mode',
  activeSession: 'Active Session',
  activePhase: 'Active Phase',
  lastAction: 'Last Action',
  blockers: 'Blockers',
}
type Field = keyof typeof LABELS
const FIELDS = Object.keys(LABELS) as Field[]

/** A field that is absent, empty or "none" is left out. */
export type ProjectState = Partial<Record<Field, string>>

/** An absent field stays as it is. An empty text or list is written as "none". */
export type StateChange = { mode?: ProjectMode } & Partial<Record<Exclude<Field, 'mode'>, string | string[]>>

const BLANK = `# State\n${FIELDS.map((field) => `\n## ${LABELS[field]}\n${field === 'mode' ? 'idle' : 'none'}\n`).join('')}`
const LABELLED =
  /^(\s*(?:[-*+]\s+|#+\s*)?[*_`]*(\p{L}[\p{L} \u00A0_-]{0,40})[*`]*\s?[:：](?:[*_]+(?=\s|$))?\s*)(.*)$/su
const LIST_ITEM = /^(\s*)(?:[-*+]|\d+[.)])\s+/
const RULE = /^\s*([-*_])\1{2,}\s*$/

/** A value lies in lines `from` up to `to`, after `label` where it shares the first of them. */
interface Place {
  from: number
  to: number
  label?: string
}

const names = (field: Field, title = ''): boolean =>
  [LABELS[field], `Current ${LABELS[field].replace('Active ', '')}`].map(titleKey).includes(titleKey(title))

const isText = (line?: Line): line is Line =>
  line?.kind === 'text' && line.text.trim() !== '' && !RULE.test(line.text)

/** `**Updated:** today` under a value is another field. */
const startsField = ({ text }: Line): boolean => !LIST_ITEM.test(text) && LABELLED.test(text)

function underHeading(lines: Line[], field: Field): Place | undefined {
  const section = outlineOf(lines).find(({ title }) => names(field, title))
  if (!section) return undefined
  const own = lines.slice(section.from, section.to)
  const first = own.findIndex((line) => line.kind !== 'comment' && line.text.trim() !== '')
  if (!isText(own[first])) return { from: section.from, to: section.from }
  const from = section.from + first
  let to = from + 1
  for (let next = lines[to]; field !== 'mode' && isText(next) && !startsField(next);) next = lines[++to]
  return { from, to }
}

function afterLabel(lines: Line[], field: Field): Place | undefined {
  const values = FIELDS.map((other) => underHeading(lines, other)?.from)
  for (const [from, { text, kind }] of lines.entries()) {
    if (kind === 'text' && values.includes(from)) continue
    const [, label = '', name, value] = LABELLED.exec(text) ?? []
    if (!names(field, name) || !(kind === 'text' || (kind === 'heading' && value))) continue
    // A list under the label is its value, unless it is the list that the label stands in.
    const depth = LIST_ITEM.exec(text)?.[1]?.length ?? -1
    let to = from + 1
    while (!value && (LIST_ITEM.exec(lines[to]?.text ?? '')?.[1]?.length ?? -1) > depth) to++
    return { from, to, label }
  }
  return undefined
}

const placeOf = (lines: Line[], field: Field): Place | undefined =>
  underHeading(lines, field) ?? afterLabel(lines, field)

function valueAt(lines: Line[], { from, to, label = '' }: Place): string {
  return lines
    .slice(from, to)
    .map(({ text }, index) => text.slice(index === 0 ? label.length : 0).replace(LIST_ITEM, ''))
    .map((text) =>
      text
        .trim()
        .replaceAll('\u00A0', ' ')
        .replace(/^(\*\*|[*_`])([^*`]+)\1$/, '$2'),
    )
    .filter(Boolean)
    .join('\n')
}

export function readState(text: string): ProjectState {
  const lines = linesOf(text)
  const state: ProjectState = {}
  for (const field of FIELDS) {
    const place = placeOf(lines, field)
    const value = place ? valueAt(lines, place) : ''
    if (/^(\(?none\)?\.?|n\/a|\p{Pd}*)$/iu.test(value)) continue
    state[field] = field === 'mode' ? value.toLowerCase() : value
  }
  return state
}

/** A new field takes the form of those that the file has. */
function addField(lines: Line[], field: Field, value: string, end: string): string {
  const places = FIELDS.flatMap((other) => placeOf(lines, other) ?? [])
  const last = places.sort((a, b) => a.to - b.to).at(-1)
  if (!last?.label) return [joinLines(lines).trimEnd(), '', `## ${LABELS[field]}`, value, ''].join(end)
  const label = last.label.replace(/\p{L}(.*\p{L})?/u, LABELS[field]).trimEnd()
  return splice(lines, { from: last.to, to: last.to }, `${label.replace('\uFEFF', '')} ${value}`, end)
}

function splice(lines: Line[], { from, to }: Place, text: string, end: string): string {
  const [before, after] = [joinLines(lines.slice(0, from)), joinLines(lines.slice(to))]
  return before + (lines[from - 1]?.end === '' ? end : '') + text + (lines[to - 1]?.end ?? end) + after
}

function setField(text: string, field: Field, given: string | string[]): string {
  const [lines, end] = [linesOf(text), lineEndOf(text)]
  const value = asPhrase([given].flat().join(field === 'blockers' ? '; ' : ', ')) || 'none'
  const place = placeOf(lines, field)
  if (!place) return addField(lines, field, value, end)
  if (valueAt(lines, place) === value) return text
  if (place.label) return splice(lines, place, place.label.replace(/(?<=\S)$/, ' ') + value, end)
  // Dashes right under the value would make a heading of it.
  return splice(lines, place, RULE.test(lines[place.to]?.text ?? '') ? value + end : value, end)
}

export function updateState(text: string, change: StateChange): string {
  return FIELDS.reduce(
    (state, field) => (change[field] === undefined ? state : setField(state, field, change[field])),
    text.trim() ? text : BLANK,
  )
}
