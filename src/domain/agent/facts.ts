/**
 * What an agent is told of its surroundings. Its prompt states the facts at its start and never changes, so that
 * providers can cache it. A fact that changes later is told in a message.
 */
import { z } from 'zod'
import { paragraphs } from '../text.js'
import type { Message } from './messages.js'
import { fingerprintOf } from './repeats.js'

/** Sentences by name. A new sentence replaces the one of the same name. To withdraw a fact, state its opposite. */
export const factsSchema = z.record(z.string(), z.string())
export type Facts = z.infer<typeof factsSchema>

/** The fingerprint of the sentence that the model last read, by name. */
export type Told = Record<string, string>

const fingerprints = (facts: Facts): Told =>
  Object.fromEntries(Object.entries(facts).map(([name, sentence]) => [name, fingerprintOf(sentence)]))

export const isTold = (told: Told, name: string, sentence: string): boolean =>
  told[name] === fingerprintOf(sentence)

const asList = (facts: Facts): string =>
  Object.values(facts)
    .map((sentence) => `- ${sentence}`)
    .join('\n')

export const describeEnvironment = (facts: Facts): string => paragraphs('# Environment', asList(facts))

/** Whether Waggle wrote this message to tell of changed facts. It has the user's role, but is not the user's. */
export const isUpdate = (message: Message): boolean => message.role === 'user' && message.told !== undefined

/** Only the updates still in `messages` count, so one that a compaction has dropped is told again. */
export function toldSoFar(stated: Facts, messages: Message[]): Told {
  const told = fingerprints(stated)
  for (const message of messages) if (message.role === 'user') Object.assign(told, message.told)
  return told
}

/** The message that tells the facts which the model does not know yet. Undefined if there are none. */
export function updateFor(current: Facts, told: Told): Message | undefined {
  const changed = Object.fromEntries(
    Object.entries(current).filter(([name, sentence]) => !isTold(told, name, sentence)),
  )
  if (Object.keys(changed).length === 0) return undefined
  return {
    role: 'user',
    text: `An update on your environment, from Waggle. It needs no reply.\n${asList(changed)}`,
    told: fingerprints(changed),
  }
}

/** Puts an update after a request's tool results and before the user's messages, so that the user has the last word. */
export const withUpdate = (added: Message[], update: Message | undefined): Message[] => [
  ...added.filter(({ role }) => role === 'tool'),
  ...(update ? [update] : []),
  ...added.filter(({ role }) => role !== 'tool'),
]
