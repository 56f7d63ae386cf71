/** .ctx/state.md, where a field is a `Mode: idle` line, or a heading with its value under it. */
import { closeOpenBlock, asPhrase, joinLines, lineEndOf, linesOf, outlineOf, titleKey } from '../markdown.js'
import { UNDERLINE, type MarkdownLine } from '../markdown-scanner.js'

type ProjectMode = 'idle' | 'planning' | 'executing' | 'recovering' | 'waiting'

const LABELS = {
  mode: 'Mode',
  activeSession: 'Active Session',
  activePhase: 'Active Phase',
  lastAction: 'Last Action',
  blockers: 'Blockers',
  /** `due` from a landing until a run ends with its final checks. Added by the first landing. */
  finalChecks: 'Final Checks',
}
type StateField = keyof typeof LABELS
const FIELDS = Object.keys(LABELS) as StateField[]

/** A field that is absent, empty or "none" is left out. */
export type ProjectState = Partial<Record<StateField, string>>

/** An absent field stays as it is. An empty text or list is written as "none". */
export type StateChange = { mode?: ProjectMode } & Partial<
  Record<Exclude<StateField, 'mode'>, string | string[]>
>

const INITIAL_STATE = FIELDS.filter((field) => field !== 'finalChecks').reduce(
  (text, field) => `${text}\n## ${LABELS[field]}\n${field === 'mode' ? 'idle' : 'none'}\n`,
  '# State\n',
)
const LABELLED_LINE =
  /^(?!\s*```)(\s*(?:[-*+]\s+|#+\s*)?[*_`]*(\p{L}[\p{L} \u00A0_-]{0,40})[*`]*\s?[:：](?:[*_]+(?=\s|$))?\s*)(.*)$/su
const LIST_ITEM = /^(\s*)(?:[-*+]|\d+[.)])\s+/
const HORIZONTAL_RULE = /^\s*([-*_])\1{2,}\s*$/

/** The lines of a value, from `from` up to `to`. `label` is the text before the value on its first line, if any. */
interface ValueRange {
  from: number
  to: number
  label?: string
}

const isLabelOf = (field: StateField, title = ''): boolean =>
  [LABELS[field], `Current ${LABELS[field].replace('Active ', '')}`].map(titleKey).includes(titleKey(title))

const isText = (line?: MarkdownLine): line is MarkdownLine =>
  line?.kind === 'text' && line.text.trim() !== '' && !HORIZONTAL_RULE.test(line.text)

/** `**Updated:** today` under a value is another field. */
const startsField = ({ text }: MarkdownLine): boolean => !LIST_ITEM.test(text) && LABELLED_LINE.test(text)

function findUnderHeading(lines: MarkdownLine[], field: StateField): ValueRange | undefined {
  const section = outlineOf(lines).find(({ title }) => isLabelOf(field, title))
  if (!section) return undefined
  const body = lines.slice(section.from, section.to)
  const first = body.findIndex((line) => line.kind !== 'comment' && line.text.trim() !== '')
  if (!isText(body[first])) return { from: section.from, to: section.from }
  const from = section.from + first
  let to = from + 1
  for (let next = lines[to]; field !== 'mode' && isText(next) && !startsField(next);) next = lines[++to]
  return { from, to }
}

function findAfterLabel(lines: MarkdownLine[], field: StateField): ValueRange | undefined {
  const valueStarts = FIELDS.map((other) => findUnderHeading(lines, other)?.from)
  for (const [from, { text, kind }] of lines.entries()) {
    if (kind === 'text' && valueStarts.includes(from)) continue
    const [, label = '', name, value] = LABELLED_LINE.exec(text) ?? []
    if (!isLabelOf(field, name) || !(kind === 'text' || (kind === 'heading' && value))) continue
    // A list under the label is its value, but list items at the label's own depth are other fields.
    const depth = LIST_ITEM.exec(text)?.[1]?.length ?? -1
    let to = from + 1
    while (!value && (LIST_ITEM.exec(lines[to]?.text ?? '')?.[1]?.length ?? -1) > depth) to++
    return { from, to, label }
  }
  return undefined
}

const findValue = (lines: MarkdownLine[], field: StateField): ValueRange | undefined =>
  findUnderHeading(lines, field) ?? findAfterLabel(lines, field)

function valueAt(lines: MarkdownLine[], { from, to, label = '' }: ValueRange): string {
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
    const range = findValue(lines, field)
    const value = range ? valueAt(lines, range) : ''
    if (/^(\(?none\)?\.?|n\/a|\p{Pd}*)$/iu.test(value)) continue
    state[field] = field === 'mode' ? value.toLowerCase() : value
  }
  return state
}

/** Adds a field in the style that the file already uses: a label or a heading. */
function addField(lines: MarkdownLine[], field: StateField, value: string, lineEnd: string): string {
  const ranges = FIELDS.flatMap((other) => findValue(lines, other) ?? [])
  const last = ranges.sort((a, b) => a.to - b.to).at(-1)
  if (!last?.label)
    return [closeOpenBlock(joinLines(lines)).trimEnd(), '', `## ${LABELS[field]}`, value, ''].join(lineEnd)
  const label = last.label.replace(/\p{L}(.*\p{L})?/u, LABELS[field]).trimEnd()
  return splice(lines, { from: last.to, to: last.to }, `${label.replace('\uFEFF', '')} ${value}`, lineEnd)
}

function splice(lines: MarkdownLine[], { from, to }: ValueRange, text: string, lineEnd: string): string {
  const [before, after] = [joinLines(lines.slice(0, from)), joinLines(lines.slice(to))]
  return (
    before + (lines[from - 1]?.end === '' ? lineEnd : '') + text + (lines[to - 1]?.end ?? lineEnd) + after
  )
}

function setField(text: string, field: StateField, newValue: string | string[]): string {
  const [lines, lineEnd] = [linesOf(text), lineEndOf(text)]
  const value = asPhrase([newValue].flat().join(field === 'blockers' ? '; ' : ', ')) || 'none'
  const range = findValue(lines, field)
  if (!range) return addField(lines, field, value, lineEnd)
  if (valueAt(lines, range) === value) return text
  if (range.label) return splice(lines, range, range.label.replace(/(?<=\S)$/, ' ') + value, lineEnd)
  // Leave a blank line before a rule, or Markdown reads the value as a heading.
  return splice(
    lines,
    range,
    [HORIZONTAL_RULE, UNDERLINE].some((rule) => rule.test(lines[range.to]?.text ?? ''))
      ? value + lineEnd
      : value,
    lineEnd,
  )
}

export function updateState(text: string, change: StateChange): string {
  return FIELDS.reduce(
    (state, field) => (change[field] === undefined ? state : setField(state, field, change[field])),
    text.trim() ? text : INITIAL_STATE,
  )
}
