/** Taking a run's changes back, and undoing that. */
import { useState } from 'preact/hooks'
import type {
  ClashChoice,
  FileChange,
  Lineage,
  RewindPreview,
  Rewound,
  RunResult,
  TranscriptStep,
} from '../../client/index.js'
import { post, runPath } from '../lib/api.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { useResource } from '../lib/use-resource.js'
import { ErrorMessage, Loaded } from '../parts/states.js'
import { Dialog } from '../parts/dialog.js'
import { useStartOnce } from './use-send.js'

const MAX_LISTED = 40
const VERBS = { added: 'bring back', modified: 'change', deleted: 'delete' }
const CHOICES = { keep: 'Keep these files as they are', restore: 'Overwrite them, and my changes with them' }

const Files = ({ files }: { files: (Pick<FileChange, 'path'> & Partial<FileChange>)[] }) => (
  <ul class="plain-list">
    {files.slice(0, MAX_LISTED).map(({ path, change }) => (
      <li key={path}>
        {change && VERBS[change]} <code>{path}</code>
      </li>
    ))}
    {files.length > MAX_LISTED && <li>and {files.length - MAX_LISTED} more</li>}
  </ul>
)

/** A choice holds only for the files that were shown when it was made. */
function useClashChoice(clashes: string[]) {
  const [made, setMade] = useState<{ files: string; choice: ClashChoice }>()
  const files = JSON.stringify(clashes)
  const onClash = made?.files === files ? made.choice : undefined
  const view = clashes.length > 0 && (
    <fieldset class="stack tight clashes">
      <legend>Your changes overlap the run’s in:</legend>
      <Files files={clashes.map((path) => ({ path }))} />
      {(['keep', 'restore'] as const).map((choice) => (
        <label key={choice} class="choice">
          <input
            type="radio"
            name="clash"
            checked={onClash === choice}
            onChange={() => setMade({ files, choice })}
          />
          {CHOICES[choice]}
        </label>
      ))}
    </fieldset>
  )
  return { onClash, view, isMissing: clashes.length > 0 && !onClash }
}

interface Props {
  run: RunResult
  onClose: () => void
}

function Confirm({ run: { runId, kind }, preview, onClose }: Props & { preview: RewindPreview }) {
  const { to, steps, files, notices } = preview
  const [instruction, setInstruction] = useDraft(`instruction.${runId}`, '')
  const [found, setFound] = useState<string[]>()
  const clashes = found ?? preview.clashes
  const { onClash, view, isMissing } = useClashChoice(clashes)
  const action = useAction()
  const startOnce = useStartOnce(`fork.${runId}`, 'fork')
  const forks = instruction.trim() !== ''

  async function rewind(fork?: { id: string; instruction: string }): Promise<boolean> {
    const rewound = await post<Rewound>(runPath(runId, '/rewind'), { to, onClash, ...fork })
    if (rewound.status === 'needs_input') setFound(rewound.clashes)
    return rewound.status === 'complete'
  }
  async function confirm(): Promise<void> {
    if (!(await (forks ? startOnce(`${to} ${instruction}`, (id) => rewind({ id, instruction })) : rewind())))
      return
    setInstruction(undefined)
    onClose()
    scrollTo(0, 0)
  }

  return (
    <>
      <p>
        The files go to how they were {to === 0 ? 'before the run' : `after step ${to} of ${steps}`}. Your{' '}
        {clashes.length > 0 ? 'other' : 'own'} changes are kept, and you can undo this.
      </p>
      {files.length > 0 && (
        <div>
          <p class="label">This will</p>
          <Files files={files} />
        </div>
      )}
      {files.length + clashes.length === 0 && <p class="label">No file changes.</p>}
      {view}
      <p class="muted">{notices.join(' ')}</p>
      {kind !== 'project' && (
        <label class="stack tight">
          Instruction (optional): starts a new run from there
          <textarea
            rows={2}
            value={instruction}
            onInput={(event) => setInstruction(event.currentTarget.value)}
          />
        </label>
      )}
      <ErrorMessage error={action.error} />
      <div>
        <button
          type="button"
          class="primary"
          disabled={isMissing || action.isBusy}
          onClick={() => action.run(confirm)}
        >
          {forks ? 'Rewind and start a new run' : 'Rewind'}
        </button>
      </div>
    </>
  )
}

export function RewindDialog({ step: { agent, at }, ...props }: Props & { step: TranscriptStep }) {
  const query = new URLSearchParams({ agent, at })
  const preview = useResource<RewindPreview>(runPath(props.run.runId, `/rewind-preview?${query}`))
  return (
    <Dialog title="Rewind to before this step?" onClose={props.onClose}>
      <button type="button" class="quiet dialog-close" onClick={props.onClose}>
        Close
      </button>
      <Loaded resource={preview}>{(value) => <Confirm {...props} preview={value} />}</Loaded>
    </Dialog>
  )
}

export function RewoundBanner({
  runId,
  rewound,
}: {
  runId: string
  rewound: NonNullable<Lineage['rewound']>
}) {
  const [clashes, setClashes] = useState<string[]>([])
  const { onClash, view, isMissing } = useClashChoice(clashes)
  const action = useAction()
  async function undo(): Promise<void> {
    const undone = await post<Rewound>(runPath(runId, '/undo-rewind'), { onClash })
    setClashes(undone.status === 'needs_input' ? undone.clashes : [])
  }
  return (
    <div class="callout waiting stack tight">
      <div class="row spread">
        <p role="status">
          The files were rewound to step {rewound.step} of {rewound.steps}. The status, checks and changes
          here are those of the run’s end.
        </p>
        <button type="button" disabled={isMissing || action.isBusy} onClick={() => action.run(undo)}>
          Undo the rewind
        </button>
      </div>
      {view}
      <ErrorMessage error={action.error} />
    </div>
  )
}
