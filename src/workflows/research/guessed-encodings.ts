import type { GuessedEncoding } from '../../domain/research/sources.js'
import { count } from '../../domain/text.js'
import { currentMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'

/** A notice holds 1,000 characters, and a run keeps 50 notices. */
const NAMED_PER_NOTICE = 5
const MAX_NAMED = 25

/** Names the sources whose encoding was guessed, each once, though several tasks may fetch one page. */
export function noticeGuessedEncodings(run: RootRun, guessed: GuessedEncoding[] = []): void {
  const earlier = (currentMemo().notices ?? []).join('\n')
  const labels = [...new Set(guessed.map(({ location, encoding }) => `${location} (${encoding})`))].filter(
    (label) => !earlier.includes(label),
  )
  if (labels.length > MAX_NAMED) {
    const others = labels.splice(MAX_NAMED - 1)
    labels.push(`and ${count(others.length, 'other')}`)
  }
  while (labels.length > 0) {
    const named = labels.splice(0, NAMED_PER_NOTICE).join('; ')
    run.notice(`Guessed the encoding of ${named}. If quotes look garbled, save the source as UTF-8.`)
  }
}
