import type { Gap } from '../../domain/research/sources.js'
import { count, oneLine } from '../../domain/text.js'
import { refusal } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import { noticeGuessedEncodings } from './guessed-encodings.js'
import { sourceStep } from './source-step.js'
import type { ResearchRun } from './research-run.js'

const MAX_LISTED_GAPS = 5

function describeGaps(gaps: Gap[]): string {
  const listed = gaps.slice(0, MAX_LISTED_GAPS)
  const named = [...new Set(listed.map(({ reason }) => reason))].map((reason) => {
    const subjects = listed.filter((gap) => gap.reason === reason).map(({ subject }) => subject)
    return `${subjects.join(', ')} (${reason.replace(/\.$/, '')})`
  })
  const more = gaps.length - listed.length
  return `Skipped ${named.join('; ')}${more > 0 ? `; and ${count(more, 'other')}` : ''}.`
}

/** Reads the files and fetches the given pages. If no source is usable, fails without changing the folder. */
export async function readSources(research: ResearchRun, pass: number): Promise<void> {
  const { run, state } = research
  const { paths, urls, apis, databases, search } = state.sources
  updateMemo({ phase: 'reading' })
  const [local, pages, schemas] = await Promise.all([
    paths.length > 0
      ? run.onHost('read the sources').readSources({ paths, skip: [research.ledgerRef.dir], pass })
      : undefined,
    Promise.all(urls.map((url) => sourceStep(run, 'fetch', url, (steps) => steps.fetchPage({ url })))),
    Promise.all(
      databases.map((database) =>
        sourceStep(run, 'query', database, (steps) => steps.describeDatabase({ database })),
      ),
    ),
  ])
  const gaps = [
    ...(local?.gaps ?? []),
    ...[...pages, ...schemas].flatMap((result) => ('gap' in result ? [result.gap] : [])),
  ]
  const corpus = local && local.documents > 0 ? local.corpus : undefined
  const sourceIds = [...new Set(pages.flatMap((page) => ('gap' in page ? [] : [page.sourceId])))]
  const hasQueryableSource =
    search !== undefined || apis.length > 0 || schemas.some((schema) => !('gap' in schema))

  if (corpus === undefined && sourceIds.length === 0 && !hasQueryableSource) {
    const why = gaps.length > 0 ? oneLine(describeGaps(gaps), 1500) : 'None was found.'
    throw refusal(
      `No source can be used. ${why} Name a readable file, folder or URL in \`sources\` (--sources).`,
    )
  }
  if (gaps.length > 0) run.notice(describeGaps(gaps))
  noticeGuessedEncodings(run, [
    ...(local?.guessed ?? []),
    ...pages.flatMap((page) => ('gap' in page ? [] : (page.guessed ?? []))),
  ])
  state.material = { corpus, sourceIds }
  research.update(await run.onHost('record the sources').recordSources({ ...research.ledgerRef, gaps }))
}
