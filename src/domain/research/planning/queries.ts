/** Builds search queries by rules, and tracks them so that a pass does not try one twice. */
import { describeConstraints, type Brief, type ScopeItem } from '../brief/index.js'
import { keywords } from '../language.js'
import type { DataSource, ResearchTask } from '../task.js'

/** The same for texts that differ only in case, punctuation or the order of their words. */
export function fingerprint(text: string): string {
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? [text]
  return [...new Set(words)].sort().join(' ')
}

/** Long words tend to be the rare ones. They keep their order. */
function longest(words: string[], maxWords: number): string[] {
  const kept = new Set([...words].sort((a, b) => b.length - a.length).slice(0, maxWords))
  return words.filter((word) => kept.has(word))
}

/**
 * Queries for a question, most promising first: verbatim, with words from the brief, then with fewer and
 * fewer words.
 */
function* queryVariants(brief: Brief, item: ScopeItem, question: string): Generator<string> {
  yield question
  const wordsOf = (text: string, maxWords: number) => longest(keywords(text, brief.language), maxWords)
  const asked = wordsOf(question, 10)
  const topic = wordsOf(item.topic, 4)
  const goal = wordsOf(brief.goal, 6)
  const constraints = wordsOf(describeConstraints(brief).replace(/^[^:\n]*:/gm, ''), 4)
  const loose = [
    [...asked, ...goal],
    [...topic, ...asked],
    asked,
    [...asked, ...constraints],
    [...topic, ...longest(asked, 2)],
    longest(asked, 3),
    longest(asked, 2),
  ]
  for (const words of loose) if (words.length > 0) yield [...new Set(words)].join(' ')
}

/** The queries already tried for one item. Each kind of source is tracked separately. */
export class QueryLog {
  readonly #tried = new Set<string>()

  constructor(
    private readonly brief: Brief,
    private readonly item: ScopeItem,
    earlier: readonly ResearchTask[],
  ) {
    for (const task of earlier) if (task.scope_item_id === item.id) this.add(task.search_queries, task.source)
  }

  has(query: string, source: DataSource = 'web_search'): boolean {
    return this.#tried.has(`${source} ${fingerprint(query)}`)
  }

  add(queries: string[], source: DataSource = 'web_search'): void {
    for (const query of queries) this.#tried.add(`${source} ${fingerprint(query)}`)
  }

  /** The next untried wording of each question that has one left. */
  take(questions: string[], source?: DataSource): string[] {
    return questions.flatMap((question) => {
      for (const query of queryVariants(this.brief, this.item, question)) {
        if (this.has(query, source)) continue
        this.add([query], source)
        return [query]
      }
      return []
    })
  }
}
