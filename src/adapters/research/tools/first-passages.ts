/** What a task has in hand when it starts, so that an easy one needs no search. */
import type { TaskAssignment } from '../../../domain/research/assignment.js'
import { locateQuote } from '../../../domain/research/evidence/citations.js'
import { quotesOf, type CitedQuote } from '../../../domain/research/findings.js'
import type { ShownPassage } from '../../../domain/research/investigation/log.js'
import { block, FIRST_PASSAGES_END } from '../../../domain/research/investigation/prompts.js'
import { oneLine, paragraphs } from '../../../domain/text.js'
import type { Investigation } from './investigation.js'
import { listTables } from './tables.js'

/** Of the prompt's tokens. The instructions, the tools and later results need the rest. */
const SHARES = { known: 0.08, knownQuotes: 0.08, tables: 0.1, passages: 0.4 }
const MAX_PASSAGE_TOKENS = 5000

async function passagesOfQuotes(quotes: CitedQuote[], { library }: Investigation): Promise<ShownPassage[]> {
  const passages = quotes.map(async ({ source_id: sourceId, quote }) => {
    const span = locateQuote(await library.document(sourceId), quote)
    return span ? [{ sourceId, ...span }] : []
  })
  return (await Promise.all(passages)).flat()
}

export async function firstPassages(
  investigation: Investigation,
  {
    assignment: { task, topic },
    pageIds,
    answerIds,
  }: { assignment: TaskAssignment; pageIds: string[]; answerIds: string[] },
): Promise<string> {
  const { data, library, promptTokens } = investigation
  const { claims = [], findings = [] } = (await data.task(task.id).known.read()) ?? {}
  const known = block(
    'known',
    claims.map((claim) => `- ${oneLine(claim, 300)}`),
    promptTokens * SHARES.known,
  )
  const quoted = await passagesOfQuotes(findings.flatMap(quotesOf<CitedQuote>), investigation)

  const queries = [...task.questions, ...task.search_queries]
  const ranked = [
    ...(await investigation.search(queries, { spreadsSources: task.kind === 'overview' })),
    // A topic is often one general word, such as "Speed", so its passages only fill the room that is left.
    ...(await investigation.search([topic])),
  ]
  const startsOf = async (ids: string[]) =>
    (await Promise.all(ids.map((id) => library.document(id)))).map((document) =>
      investigation.stretchAt(document, 0, { share: 0.3 }),
    )
  // An API's answer, such as "total: 42", may share no word with the question.
  const unmatched = [...new Set(pageIds)].filter((id) => !ranked.some(({ sourceId }) => sourceId === id))
  const passages = [...(await startsOf(answerIds)), ...ranked, ...(await startsOf(unmatched))]
  const maxTokens = Math.min(MAX_PASSAGE_TOKENS, promptTokens * SHARES.passages)

  return paragraphs(
    known && `Earlier tasks found this. Build on it, and quote it again where your claim needs it:\n${known}`,
    await investigation.show(quoted, { maxTokens: promptTokens * SHARES.knownQuotes }),
    (await investigation.show(passages, { maxTokens })) || 'No passage matches the words of the questions.',
    await listTables(investigation, [...queries, topic].join(' '), promptTokens * SHARES.tables, true),
    FIRST_PASSAGES_END,
  )
}
