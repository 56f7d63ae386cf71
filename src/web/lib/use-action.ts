import { useRef, useState } from 'preact/hooks'

export interface Action {
  isBusy: boolean
  error?: Error
  /** Does nothing while an earlier call is under way, so a double click sends once. */
  run: (work: () => Promise<unknown>) => void
}

/** The state of something that the user asked for. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false })
  const isUnderWay = useRef(false)
  function run(work: () => Promise<unknown>): void {
    if (isUnderWay.current) return
    isUnderWay.current = true
    setState({ isBusy: true })
    void work()
      .then(
        () => setState({ isBusy: false }),
        (error: unknown) => setState({ isBusy: false, error: error as Error }),
      )
      .finally(() => (isUnderWay.current = false))
  }
  return { ...state, run }
}
