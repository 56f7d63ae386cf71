/** Creates and changes briefs by rules, for research with no model. */
import { oneLine, plainText } from '../../text.js'
import { BRIEF_LIMITS, parseBrief, PRIORITIES, type Brief, type ScopeItem } from './index.js'
import { keywords } from '../language.js'

const BULLET = /^\s*(?:[-*•]|\d{1,3}[.)])\s+/
const BETWEEN_QUESTIONS = /(?<=[^\s?][?؟])\s+|(?<=？)|\n(?=[^\S\n]*(?:[-*•]|\d{1,3}[.)])\s)/u
const ASKS_FOR_FIGURES =
  /\b(how (many|much)|costs?|prices?|percent(age)?|statistics|wie ?viele?|kostet|combien|cuánt[oa]s?|quant[oiae]s?)\b|多少|いくら|いくつ/iu

/** Splits a text into questions at question marks and list items. The line that introduces a list is dropped. */
export function splitQuestions(text: string): string[] {
  const parts = plainText(text)
    .split(BETWEEN_QUESTIONS)
    .map((part) => oneLine(part.replace(BULLET, ''), BRIEF_LIMITS.characters))
    .filter((part) => /[\p{L}\p{N}]/u.test(part) && !/[:：]$/.test(part))
  return parts.length > 0 ? [...new Set(parts)] : [oneLine(text, BRIEF_LIMITS.characters)]
}

/** A change to a brief: more questions for the item with this id, or a new item. */
export type ScopeChange = Pick<ScopeItem, 'topic' | 'type' | 'questions'> & { id?: string }

function itemFor(question: string): ScopeChange {
  return {
    topic: oneLine(question, 200),
    type: ASKS_FOR_FIGURES.test(question) ? 'both' : 'research',
    questions: [question],
  }
}

/** One item for each question in the text. */
export function briefFromQuestion(question: string): Brief {
  return parseBrief(
    { goal: oneLine(question, BRIEF_LIMITS.characters), scope_items: splitQuestions(question).map(itemFor) },
    'question',
  )
}

/**
 * The item that a text refers to, if exactly one: by its id, or by at least half of its topic's words that
 * are not in the goal.
 */
function itemNamedIn(text: string, brief: Brief): ScopeItem | undefined {
  const stems = (source: string) =>
    keywords(source, brief.language).map((word) => word.replace(/(?<=...)s$/, ''))
  const [textStems, goalStems] = [new Set(stems(text)), new Set(stems(brief.goal))]
  const named = brief.scope_items.filter(({ id, topic }) => {
    const topicStems = stems(topic).filter((stem) => !goalStems.has(stem))
    const isIdMentioned = /^\p{L}+\d+$/u.test(id) && textStems.has(id.toLowerCase())
    return (
      isIdMentioned ||
      (topicStems.length > 0 &&
        topicStems.filter((stem) => textStems.has(stem)).length >= topicStems.length / 2)
    )
  })
  return named.length === 1 ? named[0] : undefined
}

/**
 * Assigns each question in the text to the item that already has it or that it refers to. Otherwise it
 * becomes a new item.
 */
export function scopeChangesIn(text: string, brief: Brief): ScopeChange[] {
  return splitQuestions(text).map((question) => {
    const item =
      brief.scope_items.find(({ questions }) => questions.includes(question)) ?? itemNamedIn(question, brief)
    return { ...itemFor(question), id: item?.id }
  })
}

/** `extraFields` returns fields to add to each changed item. */
export function applyChanges(
  brief: Brief,
  changes: ScopeChange[],
  extraFields: (change: 'updated' | 'added') => object = () => ({}),
): Brief {
  const updated = brief.scope_items.map((item) => {
    const matching = changes.filter(({ id }) => id === item.id)
    if (matching.length === 0) return item
    return {
      ...item,
      questions: [...item.questions, ...matching.flatMap(({ questions }) => questions)],
      ...extraFields('updated'),
    }
  })
  // New items get the brief's top priority, since executive depth researches only that one.
  const priority = PRIORITIES.find((level) => brief.scope_items.some((item) => item.priority === level))
  const added = changes
    .filter(({ id }) => id === undefined)
    .map((item) => ({ ...item, priority, ...extraFields('added') }))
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
  if (rest.trim() !== '') return applyChanges(kept, scopeChangesIn(rest, kept))
  return kept.scope_items.length > 0 ? kept : brief
}
