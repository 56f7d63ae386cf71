import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { Dialog } from './dialog.js'

interface Props {
  label: string
  title: string
  /** What the action does. */
  children: ComponentChildren
  disabled?: boolean
  onConfirm: () => void
}

/** A button for what cannot be undone. */
export function ConfirmButton({ label, title, children, disabled, onConfirm }: Props) {
  const [isAsking, setIsAsking] = useState(false)
  const close = () => setIsAsking(false)
  function confirm(): void {
    close()
    onConfirm()
  }
  return (
    <>
      <button type="button" class="quiet danger" disabled={disabled} onClick={() => setIsAsking(true)}>
        {label}…
      </button>
      {isAsking && (
        <Dialog title={title} onClose={close}>
          <p>{children}</p>
          <div class="row">
            <button type="button" onClick={close}>
              Keep it
            </button>
            <button type="button" class="danger" disabled={disabled} onClick={confirm}>
              {label}
            </button>
          </div>
        </Dialog>
      )}
    </>
  )
}
