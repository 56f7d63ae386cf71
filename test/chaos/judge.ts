// Holds a disturbed trial against an undisturbed one.
import { isDeepStrictEqual } from 'node:util'
import { OUTCOME_UNKNOWN } from '../../src/domain/agent/prompts.js'
import { FAULTS, type Account, type Fault, type Request } from './account.js'

export interface Verdict {
  /** Broken promises. Each list must be empty. */
  faults: Record<Fault, string[]>
  /** What the kills may cost: replies cut before they were stored, and calls cut before their result was. */
  cutReplies: number
  unknownOutcomes: number
}

const isUnknown = (text: string) => text.includes(OUTCOME_UNKNOWN)

const storedBefore = ({ stored }: Account, { process }: Request) => stored.slice(0, process).flat()

/** Each request that was made before, with those that it repeats. */
const repeatsIn = ({ requests }: Account) =>
  requests
    .map((request, index) => ({
      request,
      earlier: requests.slice(0, index).filter(({ key }) => key === request.key),
    }))
    .filter(({ earlier }) => earlier.length > 0)

function* askedAgain(trial: Account) {
  const stored = new Set(trial.stored.flat().map(({ reply }) => reply))
  for (const { request, earlier } of repeatsIn(trial)) {
    if (earlier.some(({ serial }) => stored.has(serial))) yield `${request.key}: its reply was stored`
    else if (earlier.at(-1)?.process === request.process) yield `${request.key}: nothing had crashed`
  }
}

function* lost(trial: Account, calm: Account) {
  if (trial.breakdown) yield trial.breakdown
  for (const request of trial.requests) {
    const [agent] = request.key.split(' ')
    const previous = trial.requests.findLast(
      ({ key, serial }) => serial < request.serial && key.startsWith(`${agent} `),
    )
    if (request.before && previous?.process === request.process)
      yield `${request.key}: an outcome is unknown, though no worker had died`
    const expected = calm.requests.find(({ key }) => key === (request.before ?? request.key))?.heard
    for (const [index, text] of (expected ? (request.heard ?? []) : []).entries()) {
      const wasStored = storedBefore(trial, request).some(({ result }) => result === expected?.[index])
      if (isUnknown(text) ? wasStored : text !== expected?.[index])
        yield `${request.key} was told ${JSON.stringify(text)}, not ${JSON.stringify(expected?.[index])}`
    }
  }
}

/** Parallel tasks end in any order, and the order of an object's fields says nothing. */
function contentOf({ files }: Account, path: string) {
  if (!path.endsWith('.json') || !(path in files)) return files[path]
  return JSON.parse(files[path], (name, value) => (name === 'tasks_completed' ? value.toSorted() : value))
}

function* differs(trial: Account, calm: Account) {
  for (const path of new Set([...Object.keys(calm.files), ...Object.keys(trial.files)]))
    if (!isDeepStrictEqual(contentOf(trial, path), contentOf(calm, path))) yield path

  const steps = ({ requests }: Account) =>
    [...new Set(requests.flatMap(({ key, before }) => (before ? [] : key)))].sort()
  if (!isDeepStrictEqual(steps(trial), steps(calm))) yield `the model's steps: ${steps(trial).join(', ')}`

  const ends = ({ results }: Account) => results.map((result) => ({ ...result, modelCalls: undefined }))
  if (!isDeepStrictEqual(ends(trial), ends(calm))) yield `the results: ${JSON.stringify(trial.results)}`

  const counted = trial.results.reduce((sum, { modelCalls }) => sum + modelCalls, 0)
  const made = new Set(trial.requests.map(({ key }) => key)).size
  if (counted !== made) yield `the usage: ${counted} model calls, not ${made}`
}

export function judge(trial: Account, calm: Account): Verdict {
  const ranTwice = Object.keys(trial.files).filter(
    (path) => path.endsWith('.log') && /\n./.test(trial.files[path]),
  )
  const faults = {
    ...(Object.fromEntries(Object.keys(FAULTS).map((fault) => [fault, []])) as Verdict['faults']),
    lost: [...lost(trial, calm)],
    ranTwice,
    askedAgain: [...askedAgain(trial)],
    differs: trial.breakdown || trial.stopped ? [] : [...differs(trial, calm)],
  }
  const cutReplies = repeatsIn(trial).length - faults.askedAgain.length
  for (const [fault, text] of trial.faults) faults[fault].push(text)
  return {
    faults,
    cutReplies,
    unknownOutcomes: new Set(trial.requests.flatMap(({ key, before }) => (before ? key : []))).size,
  }
}
