import { z } from 'zod'
import type { ToolResult } from '../../../domain/agent/transcript.js'
import { oneLine } from '../../../domain/text.js'
import { canonical, webUrl } from '../sources/web/urls.js'
import type { Investigation } from './investigation.js'
import { defineResearchTool, failure, success, summaryOf } from './tool.js'

/** An address that the model made up could carry text from the sources to anyone's server. */
async function fetchIfGiven(url: URL, investigation: Investigation): Promise<string | ToolResult> {
  const sources = await investigation.data.sources.require()
  const given = [...sources.urls, ...investigation.log.addresses].flatMap((address) => webUrl(address) ?? [])
  const allowed = given.find((address) => canonical(address) === canonical(url))
  if (!allowed)
    return failure(
      'Not fetched: only an address that the user, a search or a fetched page gave you may be opened, exactly as it was given.',
    )
  const { fetchPage } = await import('../sources/web/pages.js')
  const result = await fetchPage(allowed.href, sources, investigation.cache)
  await investigation.take([result])
  return 'gap' in result ? failure(result.gap.reason) : result.sourceId
}

/** The id of the source that a name or a link stands for, or the result that says why there is none. */
export async function sourceNamed(
  source: string,
  investigation: Investigation,
): Promise<string | ToolResult> {
  const { library } = investigation
  const [entry, ...others] =
    [source, source.replace(/#[^#]*$/, '')]
      .map((name) => library.named(name))
      .find(({ length }) => length > 0) ?? []
  if (entry && others.length === 0) return entry.id
  if (entry)
    return failure(
      `That may be any of: ${[entry, ...others]
        .slice(0, 10)
        .map(({ name }) => name)
        .join(', ')}.`,
    )
  const url = webUrl(source)
  return url
    ? fetchIfGiven(url, investigation)
    : failure(
        `There is no source "${oneLine(source, 200)}". Give the source of a passage, or a link that you were shown.`,
      )
}

export const openTool = defineResearchTool({
  name: '__open__',
  description: 'Read a source from its start, or follow a link that a passage showed.',
  parameters: z.object({ source: z.string().min(1).describe("A passage's source, or a link") }),
  summarize: summaryOf('open', 'source'),
  async run({ source }, investigation) {
    const id = await sourceNamed(source, investigation)
    if (typeof id !== 'string') return id
    const { library } = investigation
    const fragment = /#([^#]*)$/.exec(source)?.[1]
    const [offset = 0] =
      (await library.structure(id)).anchors.find(
        ([, anchor]) => anchor === fragment || encodeURI(anchor) === fragment,
      ) ?? []
    const document = await library.document(id)
    const passage = investigation.stretchAt(document, offset)
    const rest =
      passage.end < document.text.length ? '\n\nThe source goes on. Use __read_around__ or __find__.' : ''
    return success((await investigation.show([passage], { isReading: true })) + rest)
  },
})
