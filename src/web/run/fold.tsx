import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'

const MARKS = { done: '✓', failed: '✗', running: '●', 'no result': '○', passed: '✓' }

export type State = keyof typeof MARKS

export const Mark = ({ state }: { state: State }) => (
  <span class={`mark ${state.replace(' ', '-')}`} role="img" aria-label={state}>
    {MARKS[state]}
  </span>
)

interface Props {
  summary: ComponentChildren
  startsOpen?: boolean
  /** Rendered only while it is open, so nothing is loaded for a closed one. */
  children: ComponentChildren
}

export function Fold({ summary, startsOpen = false, children }: Props) {
  const [isOpen, setIsOpen] = useState(startsOpen)
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && <div class="stack tight">{children}</div>}
    </details>
  )
}
