import { useEffect, useRef, useState } from 'preact/hooks'

interface Props {
  label: string
  /** What the action does, as a question. */
  question: string
  disabled?: boolean
  onConfirm: () => void
}

/** A button for what cannot be undone. The safe choice takes its place and its focus, so a double click does nothing. */
export function ConfirmButton({ label, question, disabled, onConfirm }: Props) {
  const [isAsking, setIsAsking] = useState(false)
  const toggle = useRef<HTMLButtonElement>(null)
  useEffect(() => {
    if (isAsking) toggle.current?.focus()
  }, [isAsking])
  function confirm(): void {
    setIsAsking(false)
    onConfirm()
  }
  return (
    <span class="row">
      <button
        ref={toggle}
        type="button"
        class={isAsking ? undefined : 'quiet danger'}
        disabled={disabled}
        onClick={() => setIsAsking(!isAsking)}
      >
        {isAsking ? 'No, keep it' : label}
      </button>
      {isAsking && (
        <>
          <span role="alert">{question}</span>
          <button type="button" class="danger" disabled={disabled} onClick={confirm}>
            Yes, {label.toLowerCase()}
          </button>
        </>
      )}
    </span>
  )
}
