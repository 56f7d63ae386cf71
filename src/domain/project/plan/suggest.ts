/** The limit for one plan. Without it, many unknown names among many sessions take quadratic time. */
const MAX_COMPARISONS = 300_000

type Suggest = <Value>(word: string, known: Map<string, Value>) => Value | undefined

/** Finds the value whose key is a typo or two away from a word. */
export function suggester(): Suggest {
  let comparisonsLeft = MAX_COMPARISONS
  return (word, known) => {
    for (const edits of word.length > 4 ? [1, 2] : [1]) {
      for (const [candidate, value] of known) {
        if (comparisonsLeft-- <= 0) return undefined
        if (isWithinEditDistance(edits, word, candidate)) return value
      }
    }
    return undefined
  }
}

/** An edit changes, drops or adds a letter, or swaps two. */
function isWithinEditDistance(edits: number, a: string, b: string, i = 0, j = 0): boolean {
  if (Math.abs(a.length - i - (b.length - j)) > edits) return false
  while (i < a.length && a[i] === b[j]) {
    i++
    j++
  }
  if (i >= a.length || j >= b.length) return true
  if (edits === 0) return false
  return (
    isWithinEditDistance(edits - 1, a, b, i + 1, j + 1) ||
    isWithinEditDistance(edits - 1, a, b, i + 1, j) ||
    isWithinEditDistance(edits - 1, a, b, i, j + 1) ||
    (a[i] === b[j + 1] && a[i + 1] === b[j] && isWithinEditDistance(edits - 1, a, b, i + 2, j + 2))
  )
}
