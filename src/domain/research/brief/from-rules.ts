/** Briefs made and changed by rule, for research with no model. */
import { oneLine, plainText } from '../../text.js'
import { LIMITS, parseBrief, PRIORITIES, type Brief, type ScopeItem } from './index.js'
import { keywords } from '../language.js'

const BULLET = /^\s*(?:[-*•]|\d{1,3}[.)])\s+/
const BETWEEN_QUESTIONS = /(?<=[^\s?][?؟])\s+|(?<=？)|\n(?=\s*(?:[-*•]|\d{1,3}[.)])\s)/u
const ASKS_FOR_FIGURES =
  /\b(how (many|much)|costs?|prices?|percent(age)?|statistics|wie ?viele?|kostet|combien|cuánt[oa]s?|quant[oiae]s?)\b|多少|いくら|いくつ/iu

/** The questions in a text, parted at question marks and list items. A list's lead-in is not one. */
export function splitQuestions(text: string): string[] {
  const parts = plainText(text)
    .split(BETWEEN_QUESTIONS)
    .map((part) => oneLine(part.replace(BULLET, ''), LIMITS.characters))
    .filter((part) => /[\p{L}\p{N}]/u.test(part) && !/[:：]$/.test(part))
  return parts.length > 0 ? [...new Set(parts)] : [oneLine(text, LIMITS.characters)]
}

/** A change to a brief: more questions for the item with this id, or a new item. */
export type Change = Pick<ScopeItem, 'topic' | 'type' | 'questions'> & { id?: string }

function itemFor(question: string): Change {
  return {
    topic: oneLine(question, 200),
    type: ASKS_FOR_FIGURES.test(question) ? 'both' : 'research',
    questions: [question],
  }
}

/** One item for each question in the text. */
export function briefFromQuestion(question: string): Brief {
  return parseBrief(
    { goal: oneLine(question, LIMITS.characters), scope_items: splitQuestions(question).map(itemFor) },
    'question',
  )
}

/** The one item that a text names: by its id, or by at least half of the words that set its topic apart from the goal. */
function itemNamedIn(text: string, brief: Brief): ScopeItem | undefined {
  const stems = (source: string) =>
    keywords(source, brief.language).map((word) => word.replace(/(?<=...)s$/, ''))
  const [said, goal] = [new Set(stems(text)), new Set(stems(brief.goal))]
  const named = brief.scope_items.filter(({ id, topic }) => {
    const own = stems(topic).filter((stem) => !goal.has(stem))
    const isIdSaid = /^\p{L}+\d+$/u.test(id) && said.has(id.toLowerCase())
    return isIdSaid || (own.length > 0 && own.filter((stem) => said.has(stem)).length >= own.length / 2)
  })
  return named.length === 1 ? named[0] : undefined
}

/** Each question in the text goes to the item that has it already or that it clearly names, or else becomes an item. */
export function changesIn(text: string, brief: Brief): Change[] {
  return splitQuestions(text).map((question) => {
    const item =
      brief.scope_items.find(({ questions }) => questions.includes(question)) ?? itemNamedIn(question, brief)
    return { ...itemFor(question), id: item?.id }
  })
}

/** `mark` gives further fields for each item that changed. */
export function applyChanges(
  brief: Brief,
  changes: Change[],
  mark: (change: 'updated' | 'added') => object = () => ({}),
): Brief {
  const updated = brief.scope_items.map((item) => {
    const own = changes.filter(({ id }) => id === item.id)
    if (own.length === 0) return item
    return {
      ...item,
      questions: [...item.questions, ...own.flatMap(({ questions }) => questions)],
      ...mark('updated'),
    }
  })
  // Executive depth takes only the top priority, and must not leave out what was just asked for.
  const priority = PRIORITIES.find((level) => brief.scope_items.some((item) => item.priority === level))
  const added = changes
    .filter(({ id }) => id === undefined)
    .map((item) => ({ ...item, priority, ...mark('added') }))
  return parseBrief({ ...brief, scope_items: [...updated, ...added] })
}

/** A line such as "drop s2" removes that item. The rest of the notes is taken as further questions. */
export function reviseByRule(brief: Brief, notes: string): Brief {
  const lines = plainText(notes).split('\n')
  const itemDroppedBy = (line: string) => {
    const name = /^(?:drop|remove) (.+?)\.?$/.exec(line.trim().toLowerCase())?.[1]
    return brief.scope_items.find(
      ({ id, topic }) => id.toLowerCase() === name || topic.toLowerCase() === name,
    )
  }
  const dropped = new Set(lines.map(itemDroppedBy))
  const rest = lines.filter((line) => !itemDroppedBy(line)).join('\n')
  const kept = { ...brief, scope_items: brief.scope_items.filter((item) => !dropped.has(item)) }
  if (rest.trim() !== '') return applyChanges(kept, changesIn(rest, kept))
  return kept.scope_items.length > 0 ? kept : brief
}
