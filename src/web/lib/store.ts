import { useEffect, useState } from 'preact/hooks'

/** A value that several components show. */
export function createStore<Value>(initial: Value) {
  let value = initial
  const listeners = new Set<(value: Value) => void>()
  function subscribe(listener: (value: Value) => void): () => void {
    listeners.add(listener)
    return () => void listeners.delete(listener)
  }
  return {
    subscribe,
    get: () => value,
    set(next: Value): void {
      if (next === value) return
      value = next
      for (const listener of listeners) listener(value)
    },
    use(): Value {
      const [, show] = useState(value)
      useEffect(() => {
        show(value)
        return subscribe(show)
      }, [])
      return value
    },
  }
}
