import type { Gap } from '../../domain/research/sources.js'
import { count, oneLine } from '../../domain/text.js'
import { refusal } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import { noticeGuessedEncodings } from './guessed-encodings.js'
import { sourceStep } from './source-step.js'
import type { ResearchRun } from './research-run.js'

const GAPS_NAMED = 5

function listed(gaps: Gap[]): string {
  const named = gaps
    .slice(0, GAPS_NAMED)
    .map(({ subject, reason }) => `${subject} (${reason.replace(/\.$/, '')})`)
  const more = gaps.length - named.length
  return `Skipped ${named.join('; ')}${more > 0 ? `; and ${count(more, 'other')}` : ''}.`
}

/** Reads the files and fetches the given pages, as they are now. With nothing to research in, the folder stays as it was. */
export async function readSources(study: ResearchRun, pass: number): Promise<void> {
  const { run, state } = study
  const { paths, urls, apis, databases, search } = state.sources
  updateMemo({ phase: 'reading' })
  const [local, pages, schemas] = await Promise.all([
    paths.length > 0
      ? run.onHost('read the sources').readSources({ paths, skip: [study.at.dir], pass })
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
    ...[...pages, ...schemas].flatMap((got) => ('gap' in got ? [got.gap] : [])),
  ]
  const corpus = local && local.documents > 0 ? local.corpus : undefined
  const sourceIds = [...new Set(pages.flatMap((page) => ('gap' in page ? [] : [page.sourceId])))]
  const canAsk = search !== undefined || apis.length > 0 || schemas.some((schema) => !('gap' in schema))

  if (corpus === undefined && sourceIds.length === 0 && !canAsk) {
    const why = gaps.length > 0 ? oneLine(listed(gaps), 1500) : 'None was found.'
    throw refusal(`No source can be used. ${why} Name a readable file, folder or URL with --sources.`)
  }
  if (gaps.length > 0) run.notice(listed(gaps))
  noticeGuessedEncodings(run, [
    ...(local?.guessed ?? []),
    ...pages.flatMap((page) => ('gap' in page ? [] : (page.guessed ?? []))),
  ])
  state.material = { corpus, sourceIds }
  study.update(await run.onHost('record the sources').recordSources({ ...study.at, gaps }))
}
