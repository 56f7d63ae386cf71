/** How the plan under review came from the one before it. */
import type { Review } from '../../client/index.js'
import { Changes } from './changes.js'
import { QUOTED } from './draft.js'

const Notes = ({ notes }: { notes: string }) => (
  <div class="stack tight">
    {notes
      .split(/\n{2,}/)
      .map((part) =>
        part.startsWith(QUOTED) ? (
          <blockquote class="as-typed">{part.slice(QUOTED.length)}</blockquote>
        ) : (
          <p class="as-typed">{part}</p>
        ),
      )}
  </div>
)

interface Props {
  earlier: NonNullable<Review['earlier']>
  text: string
  onRestore?: (edited: string) => void
}

export function Earlier({ earlier: { notes = '', plan: edited, text: before }, text, onRestore }: Props) {
  if (edited !== undefined)
    return (
      <div class="stack tight">
        <p class="callout bad">An approval came with this edit, which could not be applied.</p>
        <Changes from={before} to={edited} />
        {onRestore && (
          <div>
            <button type="button" onClick={() => onRestore(edited)}>
              Go on with that edit
            </button>
          </div>
        )}
      </div>
    )
  return (
    <div class="beside revised">
      <div class="stack tight" role="group" aria-label="What changed">
        <p class="caption">What changed</p>
        <Changes from={before} to={text} />
      </div>
      <div class="stack tight" role="group" aria-label="What was asked for">
        <p class="caption">What was asked for</p>
        <Notes notes={notes} />
      </div>
    </div>
  )
}
