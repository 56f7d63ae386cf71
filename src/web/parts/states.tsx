/** What is shown in place of content: while it loads, when it fails, and when there is none. */
import type { ComponentChildren } from 'preact'
import { ApiError } from '../lib/api.js'
import type { Resource } from '../lib/use-resource.js'

export function ErrorMessage({ error }: { error: Error | undefined }) {
  if (!error) return null
  return (
    <p class="callout bad" role="alert">
      {error.message} {error instanceof ApiError && error.next && <code>{error.next}</code>}
    </p>
  )
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <p class="empty-title">{title}</p>
      {children}
    </div>
  )
}

interface LoadedProps<Value> {
  resource: Resource<Value>
  children: (value: Value) => ComponentChildren
}

/** Keeps showing the last value if a later read fails. The frame's banner says when the server is out of reach. */
export function Loaded<Value>({ resource: { value, error, reload }, children }: LoadedProps<Value>) {
  const isOffline = error instanceof ApiError && error.code === 'offline'
  if (value !== undefined)
    return (
      <>
        <ErrorMessage error={isOffline ? undefined : error} />
        {children(value)}
      </>
    )
  if (!error)
    return (
      <p class="loading" role="status">
        Loading…
      </p>
    )
  return (
    <div class="stack">
      <ErrorMessage error={error} />
      <div>
        <button type="button" onClick={reload}>
          Try again
        </button>
      </div>
    </div>
  )
}
