import { useCallback, useEffect, useRef, useState } from 'preact/hooks'
import { ApiError, changes, get } from './api.js'

const RETRY_MS = 2000

export interface Resource<Value> {
  /** The last value that was read. It stays while a later read fails. */
  value?: Value
  error?: Error
  reload: () => void
}

interface Options {
  /** Reads it again this long after each read. */
  everyMs?: number
  /** Reads it again whenever this changes. */
  version?: unknown
  /** A path with the same key keeps the old value until the new one is read. The path itself, unless set. */
  key?: string
}

const mayPass = (error: unknown) =>
  !(error instanceof ApiError) || ['offline', 'unavailable'].includes(error.code)

/** Reads a path of the API, one request at a time, and again after each change that this page makes. */
export function useResource<Value>(
  path: string,
  { everyMs, version, key = path }: Options = {},
): Resource<Value> {
  const [state, setState] = useState<{ key: string; value?: Value; error?: Error }>({ key })
  const reader = useRef<(() => void) | undefined>(undefined)
  const reload = useCallback(() => reader.current?.(), [])

  useEffect(() => {
    const unmounted = new AbortController()
    let timer: number | undefined
    let status: 'idle' | 'reading' | 'stale' = 'idle'
    const isStale = () => status === 'stale'
    async function read(): Promise<void> {
      if (status !== 'idle') return void (status = 'stale')
      status = 'reading'
      clearTimeout(timer)
      let delayMs = everyMs
      try {
        setState({ key, value: await get<Value>(path, unmounted.signal) })
      } catch (error) {
        if (unmounted.signal.aborted) return
        setState((old) => ({ key, value: old.key === key ? old.value : undefined, error: error as Error }))
        if (mayPass(error)) delayMs = RETRY_MS
      }
      if (isStale()) delayMs = 0
      status = 'idle'
      if (delayMs !== undefined && !unmounted.signal.aborted) timer = window.setTimeout(reload, delayMs)
    }
    reader.current = () => void read()
    reload()
    const unsubscribe = changes.subscribe(reload)
    return () => {
      unmounted.abort()
      unsubscribe()
      clearTimeout(timer)
    }
  }, [path, everyMs])

  const lastVersion = useRef(version)
  useEffect(() => {
    if (lastVersion.current !== version) reload()
    lastVersion.current = version
  }, [version])

  return state.key === key ? { value: state.value, error: state.error, reload } : { reload }
}
