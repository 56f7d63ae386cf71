/** A plan's text, in which a passage is picked with a mouse, a finger or the keyboard. */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { oneLine } from '../../domain/text.js'
import { Markdown } from '../parts/markdown.js'
import type { Passage } from './draft.js'
import { hiddenWords, withInvisibleShown } from './hidden.js'
import { highlight, passageOf, rangeOf, selectedIn, step } from './ranges.js'

interface Props {
  text: string
  asSource: boolean
  level: number
  commented: Passage[]
  onComment?: (passage: Passage) => void
}

const Source = ({ text }: { text: string }) => (
  <pre class="source">
    {text.split(/^/m).map((line) => (
      <span>{line}</span>
    ))}
  </pre>
)

export function PlanText({ text, asSource, level, commented, onComment }: Props) {
  const root = useRef<HTMLDivElement>(null)
  const shown = useMemo(() => withInvisibleShown(text), [text])
  const body = useMemo(
    () => (asSource ? <Source text={shown} /> : <Markdown text={shown} level={level} />),
    [shown, asSource, level],
  )
  const [hidden, setHidden] = useState<string[]>([])
  // Kept apart from the browser's selection, which a tap on a button or a move of the focus clears.
  const [picked, setPicked] = useState<Range>()

  useLayoutEffect(() => {
    setHidden(hiddenWords(shown, root.current?.textContent ?? ''))
    setPicked(undefined)
    const onSelection = () => setPicked((old) => (root.current && selectedIn(root.current)) ?? old)
    document.addEventListener('selectionchange', onSelection)
    return () => document.removeEventListener('selectionchange', onSelection)
  }, [body])
  useEffect(() => highlight('picked', [picked]), [picked])
  useEffect(() => {
    const ranges = commented.map((passage) => (root.current ? rangeOf(root.current, passage) : undefined))
    return highlight('commented', ranges)
  }, [body, commented.map(({ quote }) => quote).join('\n')])

  function move(by: 1 | -1): void {
    getSelection()?.removeAllRanges()
    if (root.current) setPicked(step(root.current, picked, by))
  }
  function comment(): void {
    if (root.current && picked) onComment?.(passageOf(root.current, picked))
    getSelection()?.removeAllRanges()
    setPicked(undefined)
  }
  return (
    <div class="stack tight">
      {hidden.length > 0 && (
        <p class="callout waiting">
          Formatting leaves out some of this text, with words such as “{oneLine(hidden.join(' '), 80)}”. Read
          the source before you approve it.
        </p>
      )}
      <div class="plan">
        <div ref={root} class="plan-text" onPointerDown={() => setPicked(undefined)}>
          {body}
        </div>
        {onComment && (
          <div class={picked ? 'picker picked' : 'picker'}>
            <button
              type="button"
              aria-label="Previous passage"
              title="Previous passage"
              onClick={() => move(-1)}
            >
              ↑
            </button>
            <button type="button" aria-label="Next passage" title="Next passage" onClick={() => move(1)}>
              ↓
            </button>
            <span class="muted" aria-live="polite">
              {picked ? `“${oneLine(picked.toString(), 200)}”` : 'Select a passage'}
            </span>
            <button type="button" disabled={!picked} onClick={comment}>
              Comment
            </button>
          </div>
        )}
      </div>
    </div>
  )
}
