/** Each function returns the `system`, `prompt` and `schema` of a proposal, within `maxTokens`. */
import { estimateTokens, withinTokens } from '../../agent/request.js'
import { count, oneLine, paragraphs } from '../../text.js'
import { describeConstraints, type Brief } from '../brief/index.js'
import { continuationProposalSchema } from '../brief/continuation.js'
import type { TaskRecord } from '../ledger/index.js'
import { describeHistory } from './history.js'
import { dataSources, openQuestionsOf, type OpenQuestion, type RoundContext } from './open-questions.js'
import { briefProposalSchema, MAX_PROPOSED, revisionProposalSchema } from '../brief/from-model.js'
import { roundProposalSchema } from './from-model.js'

/** A reply for more items would be cut off. The rest are planned by rule. */
const MAX_PLANNED_ITEMS = 12

const ITEM_RULES = `An item's type is "overview" (a broad summary), "data" (figures), "research" (views, causes, risks) or "both" (figures and views).
Each question asks for one thing that the sources could answer, and names its subject in full.`

/** `answered` is what the user said when asked, from `describeAnswer`. */
export function briefPrompt(
  { question, answered, mayAsk }: { question: string; answered?: string; mayAsk: boolean },
  maxTokens: number,
) {
  const system = paragraphs(
    `You turn a research question into a brief. Do not answer the question.
Give a title of up to eight words that names the subject. Give the goal in one sentence, with any form that the user asks for, such as a table, and split it into 1 to ${MAX_PROPOSED.items} scope items with 1 to ${MAX_PROPOSED.questions} questions each. Use as few as will do: a simple question is one item with one question.
${ITEM_RULES}
Priority is "high" for what the goal depends on, else "medium" or "low".
Write in the language of the question, and give its two-letter code as "language".`,
    mayAsk
      ? 'Only if the question could mean quite different things, set "ambiguous" to true, put one question for the user in "ask_user" and its likely answers in "options".'
      : 'You cannot ask the user. Take the likeliest meaning.',
    'Reply with one JSON object: {"title": "...", "goal": "...", "language": "..", "scope_items": [{"topic": "...", "type": "research", "priority": "high", "questions": ["..."]}], "ambiguous": false}',
  )
  const tokensLeft = maxTokens - estimateTokens(system)
  const prompt = paragraphs(
    `Research question:\n${withinTokens(question, tokensLeft * 0.6)}`,
    answered !== undefined && `The user has clarified it:\n${withinTokens(answered, tokensLeft * 0.3)}`,
  )
  return { system, prompt, schema: briefProposalSchema }
}

/** Undefined when the brief does not fit, since a model would drop the items that it was not shown: use `reviseByRule`. */
export function revisionPrompt({ brief, notes }: { brief: Brief; notes: string }, maxTokens: number) {
  const system = `You revise a research brief as the user's notes ask. Keep all that the notes do not touch, ids too. A new item has no id.
${ITEM_RULES}
Keep the brief's language. Reply with the whole revised brief as one JSON object, in the same form.`
  const scope_items = brief.scope_items.map(({ id, topic, type, priority, questions }) => ({
    id,
    topic,
    type,
    priority,
    questions,
  }))
  const prompt = paragraphs(
    `Brief:\n${JSON.stringify({ goal: brief.goal, scope_items })}`,
    `Notes:\n${withinTokens(notes, maxTokens * 0.3)}`,
  )
  return estimateTokens(system + prompt) <= maxTokens
    ? { system, prompt, schema: revisionProposalSchema }
    : undefined
}

export function continuationPrompt(
  { brief, context, work = [] }: { brief: Brief; context: string; work?: TaskRecord[] },
  maxTokens: number,
) {
  const system = `The user wants more from finished research. Turn the request into changes to its scope. Do not answer it.
Where the request belongs to a scope item, give that item's id as "scope_item_id". Otherwise give "new", and a topic.
Where the request speaks of something that was found, name that in the question.
Give only new questions, as few as will do, in the language "${brief.language}".
${ITEM_RULES}
Reply with one JSON object: {"changes": [{"scope_item_id": "new", "topic": "...", "type": "research", "questions": ["..."]}]}`
  const tokensLeft = maxTokens - estimateTokens(system)
  const items = brief.scope_items.map(({ id, topic }) => `${id}: ${oneLine(topic, 200)}`)
  const prompt = paragraphs(
    `Goal: ${withinTokens(brief.goal, tokensLeft * 0.1)}`,
    `Scope items:\n${withinTokens(items.join('\n'), tokensLeft * 0.25)}`,
    describeHistory(work, [], tokensLeft * 0.3),
    `Request:\n${withinTokens(context, tokensLeft * 0.3)}`,
  )
  return { system, prompt, schema: continuationProposalSchema }
}

function describeOpenItem({ item, missing, quota }: OpenQuestion, { earlier = [] }: RoundContext): string {
  const tried = earlier
    .filter((task) => task.scope_item_id === item.id)
    .flatMap((task) => task.search_queries)
  return [
    `${item.id}: ${oneLine(item.topic, 200)} (type ${item.type}, ${item.priority} priority, at most ${count(quota, 'task')})`,
    ...missing.map((question, index) => `${index + 1}. ${oneLine(question, 300)}`),
    ...(tried.length > 0 ? [`Already searched, do not repeat: ${oneLine(tried.join('; '), 600)}`] : []),
  ].join('\n')
}

export function planPrompt(context: RoundContext, maxTokens: number) {
  const { brief, round, sources, work = [] } = context
  const system = `You plan research tasks that serve a goal. Do not answer the questions.
Give each scope item at least one task, and cover all its questions. Each task is specific, and unlike the others.
"kind" is "overview" (draws several sources together), "data" (finds figures) or "research" (weighs views and risks). Follow the item's type; "both" means data and research.
"question_numbers" are the item's questions that the task answers. "search_queries" are 1 to 3 short searches in the language "${brief.language}" that name the subject.
A data task has a "source" (${dataSources(sources).join(' or ')}) and an "expected_output". A research task may have a "focus".
Where the research so far names what a question is really about, search for that name. Do not try again what has failed.
A task that needs the results of others lists their positions in your list, from 1, as "depends_on". Most need none.
Reply with one JSON object: {"tasks": [{"scope_item_id": "...", "kind": "research", "description": "...", "question_numbers": [1], "search_queries": ["..."]}]}`
  const tokensLeft = maxTokens - estimateTokens(system)
  const constraints = describeConstraints(brief)
  const openItems = openQuestionsOf(context).slice(0, MAX_PLANNED_ITEMS)
  const items = openItems.map((open) => describeOpenItem(open, context))
  const history = describeHistory(
    work,
    openItems.map(({ item }) => item.id),
    tokensLeft * 0.3,
  )
  const prompt = paragraphs(
    `Goal: ${withinTokens(brief.goal, tokensLeft * 0.15)}`,
    constraints !== '' && `Constraints:\n${withinTokens(constraints, tokensLeft * 0.1)}`,
    history,
    round > 1 &&
      `This is round ${round}. These questions are still unanswered, so try other words and angles.`,
    `Scope items:\n${withinTokens(items.join('\n\n'), tokensLeft * 0.65 - estimateTokens(history))}`,
  )
  return { system, prompt, schema: roundProposalSchema(openItems) }
}
