/** What survives a compaction is chosen here, by code. The model only sums up the rest. */
import { paragraphs } from '../text.js'
import { isUpdate } from './facts.js'
import type { Message } from './messages.js'
import { CALL_OUTPUT } from './output.js'
import {
  CALL_WAS_TEXT,
  CALL_WAS_UNREADABLE,
  NO_CALL_WAS_MADE,
  REPLY_WAS_CUT,
  REPLY_WAS_EMPTY,
  SHORTEN_THE_PLAN,
  WRITE_THE_PLAN,
} from './prompts.js'
import { describeTasks, liveTasks, type Task } from './tasks.js'
import { askUserTool } from './tools/ask-user.js'
import { cutToTokens, fairShare, sizeOf } from './window.js'

/** Shares of the tokens that remain after the pinned messages. */
const SHARES = { userMessages: 0.25, summary: 0.15, recentTurns: 0.2, lastTurn: 0.35 }
const MAX_SUMMARY_TOKENS = 4000

const REMINDERS = [
  CALL_OUTPUT,
  CALL_WAS_TEXT,
  CALL_WAS_UNREADABLE,
  NO_CALL_WAS_MADE,
  REPLY_WAS_CUT,
  REPLY_WAS_EMPTY,
  SHORTEN_THE_PLAN,
  WRITE_THE_PLAN,
]
const CUT_HINT = 'They did not fit your context. Ask for less at a time.'

export interface Conversation {
  messages: Message[]
  /** What this run was asked. In a continued conversation it is not the first message. */
  request: string | undefined
  tasks: Task[]
  draft: string | undefined
}

export interface Compaction {
  /** What the summary is to cover. Empty where nothing new is dropped. */
  older: Message[]
  summaryTokens: number
  /** Builds the compacted transcript. */
  withSummary: (summary: string) => Message[]
}

function stateOf({ tasks, draft }: Conversation): Message[] {
  const live = liveTasks(tasks)
  const details = live.flatMap(({ id, description }) => (description ? [`#${id}: ${description}`] : []))
  const text = paragraphs(
    draft && `Your draft plan:\n<draft>\n${draft}\n</draft>`,
    live.length > 0 && `Your task list:\n${describeTasks(tasks)}`,
    ...details,
  )
  return text ? [{ role: 'user', text, recap: 'state' }] : []
}

/** The first request, this run's request, and user messages that the model has not read yet. */
function pinnedIn({ messages, request }: Conversation): Set<Message> {
  const unreadFrom = messages.findLastIndex(({ role }) => role === 'assistant') + 1
  const userMessages = messages
    .filter((message) => message.role === 'user')
    .filter(({ recap, told }) => !recap && !told)
  const unread = new Set(unreadFrom > 0 ? messages.slice(unreadFrom) : [])
  const asked = userMessages.findLast(({ text }) => text === request)
  return new Set(
    userMessages.filter((message, index) => index === 0 || message === asked || unread.has(message)),
  )
}

/** The tokens that no compaction can free. */
export const sizeOfPinned = (conversation: Conversation): number =>
  sizeOf([...pinnedIn(conversation), ...stateOf(conversation)])

function asUserMessage(message: Message): Message | undefined {
  if (message.role === 'user') return message.recap || REMINDERS.includes(message.text) ? undefined : message
  const isAnswer = message.role === 'tool' && message.name === askUserTool.name && !message.isError
  return isAnswer ? { role: 'user', text: message.text } : undefined
}

/** The user's messages and answers, uncut. If not all fit, the newest are kept. */
function userMessagesIn(older: Message[], pinned: Set<Message>, room: number): Message[] {
  const kept: Message[] = []
  for (const message of older.toReversed()) {
    const fromUser = pinned.has(message) ? message : asUserMessage(message)
    const size = fromUser && !pinned.has(message) ? sizeOf([fromUser]) : 0
    if (!fromUser || size > Math.max(room, 0)) continue
    room -= size
    kept.unshift(fromUser)
  }
  return kept
}

function withResultsCut(turn: Message[], excess: number): Message[] {
  const results = turn.filter((message) => message.role === 'tool')
  const texts = results.map(({ text }) => text)
  const framing = sizeOf(results.map((result) => ({ ...result, text: '' })))
  const share = fairShare(texts, sizeOf(results) - framing - excess - results.length)
  return turn.map((message) =>
    message.role === 'tool' ? { ...message, text: cutToTokens(message.text, share, CUT_HINT) } : message,
  )
}

/** The latest turns that fit. They start at a reply, so no call is separated from its result. */
function recentTurns(messages: Message[], pinned: Set<Message>, room: number): Message[] {
  const cost = (turns: Message[]) => sizeOf(turns.filter((message) => !pinned.has(message)))
  const starts = messages.flatMap(({ role }, index) => (role === 'assistant' ? [index] : []))
  const tooEarly = starts.findLastIndex((start) => cost(messages.slice(start)) > room * SHARES.recentTurns)
  const start = starts[tooEarly + 1] ?? starts.at(-1)
  if (start === undefined) return []

  const turns = messages.slice(start)
  const maxTokens = room * SHARES.lastTurn
  const fitted = cost(turns) > maxTokens ? withResultsCut(turns, cost(turns) - maxTokens) : turns
  // A signed reply cannot be cut, so one that is too large goes into the summary with its results.
  return cost(fitted) <= maxTokens
    ? fitted
    : messages.slice(messages.findLastIndex(({ role }) => role !== 'user') + 1)
}

/** `room` is the window's tokens, less the prompt and `sizeOfPinned`. */
export function planCompaction(conversation: Conversation, room: number): Compaction {
  // Updates are dropped, and the next request tells those that still hold.
  const messages = conversation.messages.filter((message) => !isUpdate(message))
  const pinned = pinnedIn(conversation)
  const recent = recentTurns(messages, pinned, room)
  const older = messages
    .slice(0, messages.length - recent.length)
    .filter((message) => message.role !== 'user' || message.recap !== 'state')
  const userMessages = userMessagesIn(older, pinned, room * SHARES.userMessages)
  const dropped = older.filter((message) => !userMessages.includes(message))
  const earlier = dropped.filter((message) => message.role === 'user').find(({ recap }) => recap)
  const summaryTokens = Math.floor(Math.min(room * SHARES.summary, MAX_SUMMARY_TOKENS))

  function withSummary(summary: string): Message[] {
    const text = summary
      ? `Your summary of earlier turns, which no longer fit:\n${summary}`
      : (earlier?.text ?? 'Earlier turns no longer fit, and were left out.')
    const recap: Message = { role: 'user', text: cutToTokens(text, summaryTokens), recap: 'summary' }
    return [...userMessages, ...(dropped.length > 0 ? [recap] : []), ...stateOf(conversation), ...recent]
  }
  return { older: dropped.some((message) => message !== earlier) ? older : [], summaryTokens, withSummary }
}
