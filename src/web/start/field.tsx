import type { ComponentChildren } from 'preact'
import { useEffect, useId, useRef } from 'preact/hooks'
import type { Field } from './fields.js'

interface Props {
  field: Field
  value: string
  onChange: (value: string) => void
  /** The server's refusal of this field. */
  problem?: ComponentChildren
  children?: ComponentChildren
}

type Element = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement

export function FormField({ field: { name, label, hint, type }, value, onChange, problem, children }: Props) {
  const id = useId()
  const box = useRef<HTMLDivElement>(null)
  const isRefused = Boolean(problem)
  useEffect(() => {
    if (!isRefused) return
    box.current?.closest('details')?.setAttribute('open', '')
    document.getElementById(id)?.focus()
  }, [isRefused])

  const named = { id, name, 'aria-invalid': isRefused, 'aria-describedby': `${id}-notes` }
  const typed = {
    ...named,
    value,
    onInput: (event: { currentTarget: Element }) => onChange(event.currentTarget.value),
  }
  const exact = { ...typed, spellcheck: false, autocapitalize: 'off', autocomplete: 'off' } as const
  function control() {
    if (type === 'prose') return <textarea rows={4} {...typed} />
    if (type === 'lines') return <textarea rows={2} {...exact} />
    if (type === 'text') return <input {...exact} />
    if (type === 'number') return <input inputMode="decimal" {...exact} />
    if (type === 'flag')
      return (
        <input
          type="checkbox"
          {...named}
          checked={value !== ''}
          onChange={() => onChange(value ? '' : 'on')}
        />
      )
    return (
      <select {...named} value={value} onChange={typed.onInput}>
        <option value="">default</option>
        {type.map((option) => (
          <option value={option}>{name === 'executor' ? option : option.replace('_', ' ')}</option>
        ))}
      </select>
    )
  }
  return (
    <div ref={box} class={`field field-${typeof type === 'string' ? type : 'choice'}`}>
      <label for={id}>{label}</label>
      {control()}
      <div id={`${id}-notes`} class="stack tight">
        {hint && <p class="muted">{hint}</p>}
        {problem}
      </div>
      {children}
    </div>
  )
}
