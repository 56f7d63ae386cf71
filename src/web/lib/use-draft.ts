import { useEffect, useState } from 'preact/hooks'
import { parseJson } from '../../domain/json.js'
import { createStore } from './store.js'

const PREFIX = 'waggle.draft.'

/** The drafts that the browser had no room for. They last until the tab closes. */
const unsaved = new Map<string, string>()
const writes = createStore(0)

const read = (name: string): unknown => parseJson(unsaved.get(name) ?? localStorage.getItem(name) ?? '')

function write(name: string, value: unknown): void {
  unsaved.delete(name)
  try {
    if (value === undefined) localStorage.removeItem(name)
    else localStorage.setItem(name, JSON.stringify(value))
  } catch {
    unsaved.set(name, JSON.stringify(value))
  }
  writes.set(writes.get() + 1)
}

addEventListener('storage', () => writes.set(writes.get() + 1))

const namesFrom = (start: string): string[] =>
  [...new Set([...Object.keys(localStorage), ...unsaved.keys()])]
    .filter((name) => name.startsWith(start))
    .sort()

/** The keys of the drafts that exist and start with `prefix`, less that prefix. */
export function useDraftKeys(prefix: string): string[] {
  const start = PREFIX + prefix
  const [, show] = useState('')
  useEffect(() => writes.subscribe(() => show(namesFrom(start).join())), [start])
  return namesFrom(start).map((name) => name.slice(start.length))
}

/** State that outlives a reload, and that all tabs share. Set it to undefined once it has been sent. */
export function useDraft<Value>(key: string, empty: Value): [Value, (value: Value | undefined) => void] {
  const name = PREFIX + key
  const [, show] = useState('')
  useEffect(() => writes.subscribe(() => show(unsaved.get(name) ?? localStorage.getItem(name) ?? '')), [name])
  const set = (value: Value | undefined) =>
    write(name, JSON.stringify(value) === JSON.stringify(empty) ? undefined : value)
  return [(read(name) as Value | undefined) ?? empty, set]
}
