/** The report. A citation opens its source and quote over the text, so the reader keeps their place. */
import { useState } from 'preact/hooks'
import type { ResearchOverview } from '../../client/index.js'
import { Dialog } from '../parts/dialog.js'
import { Markdown } from '../parts/markdown.js'
import { Empty } from '../parts/states.js'

type Source = NonNullable<ResearchOverview['report']>['sources'][number]

export function Report({ report, isOpen }: { report: ResearchOverview['report']; isOpen: boolean }) {
  const [cited, setCited] = useState<Source>()
  if (!report)
    return (
      <Empty title={isOpen ? 'The report is written after the last round.' : 'There is no report to show.'} />
    )
  const { body, sources, isFinal } = report
  const close = () => setCited(undefined)
  function openCitation({ target }: Event): void {
    if (target instanceof HTMLButtonElement)
      setCited(sources.find(({ number }) => number === Number(target.value)))
  }
  return (
    <>
      {!isFinal && (
        <p class="callout waiting">
          This report was written earlier, and may lack the latest findings: the research{' '}
          {isOpen ? 'has not ended' : 'stopped before its end'}.
        </p>
      )}
      <article class="card report" aria-label="Report" onClick={openCitation}>
        <Markdown text={body} level={2} citations={sources.map(({ number }) => number)} />
        {sources.length > 0 && (
          <details>
            <summary>Sources ({sources.length})</summary>
            <ol>
              {sources.map(({ number, text }) => (
                <li value={number}>
                  <Markdown text={text} level={3} />
                </li>
              ))}
            </ol>
          </details>
        )}
      </article>
      {cited && (
        <Dialog title={`Source ${cited.number}`} onClose={close}>
          <Markdown text={cited.text} level={3} />
          <button type="button" class="quiet dialog-close" onClick={close}>
            Close
          </button>
        </Dialog>
      )}
    </>
  )
}
