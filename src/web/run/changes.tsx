import { useState } from 'preact/hooks'
import type { RunDiff, RunResult } from '../../client/index.js'
import { count } from '../../domain/text.js'
import { DiffView } from '../diff/index.js'
import { runPath } from '../lib/api.js'
import { useResource } from '../lib/use-resource.js'
import { Empty, Loaded } from '../parts/states.js'
import { useSend } from './use-send.js'

/** An open run's diff is read again only when asked, so that lines do not move under a comment. */
export function Changes({ run }: { run: RunResult }) {
  const { runId, open, status } = run
  const diff = useResource<RunDiff>(runPath(runId, '/diff'), { version: status })
  const [wasSent, setWasSent] = useState(false)
  const send = useSend(run)
  return (
    <Loaded resource={diff}>
      {({ files, patch, notices }) => (
        <section class="stack" aria-label="Changes">
          {files.length === 0 && <Empty title={open ? 'No file has changed yet' : 'No file changed'} />}
          <div class="row spread">
            {files.length > 0 && (
              <h2>
                {count(files.length, 'file')} changed{open && ' so far'}
              </h2>
            )}
            {open && (
              <button type="button" onClick={diff.reload}>
                Refresh
              </button>
            )}
          </div>
          {notices.length > 0 && <p class="callout waiting">{notices.join(' ')}</p>}
          <DiffView
            patch={patch}
            draftKey={runId}
            sentAs={open ? 'one note' : 'one follow-up'}
            onSend={(text) => send(text).then(() => setWasSent(true))}
          />
          {open && wasSent && (
            <p class="callout" role="status">
              Your comments were sent. The agent reads them on its next turn.
            </p>
          )}
        </section>
      )}
    </Loaded>
  )
}
