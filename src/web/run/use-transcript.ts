import { useLayoutEffect, useState } from 'preact/hooks'
import type { TranscriptPage } from '../../client/index.js'
import { get, runPath } from '../lib/api.js'
import { useResource } from '../lib/use-resource.js'
import { withEarlier, withLatest } from './pages.js'

function pathOf(runId: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]))
  return runPath(runId, `/transcript?${new URLSearchParams(given)}`)
}

/** The steps that have been read so far. Each change reads only from the last of them on. */
export function useTranscript(runId: string, agent: string | undefined, version: unknown) {
  const [shown, setShown] = useState<TranscriptPage>()
  const [since, setSince] = useState<string>()
  const latest = useResource<TranscriptPage>(pathOf(runId, { agent, since }), { version, key: runId })
  useLayoutEffect(() => {
    const { value } = latest
    if (!value) return
    setShown((old) => withLatest(old, value))
    // A new path is read at once, so moving on with each step would follow a fast run with no pause.
    if (value.steps.length > 5) setSince(value.steps.at(-1)?.id)
  }, [latest.value])

  async function readEarlier(before: string): Promise<void> {
    const page = await get<TranscriptPage>(pathOf(runId, { agent, before }))
    setShown((old) => old && withEarlier(old, before, page))
  }
  return { transcript: { ...latest, value: shown }, readEarlier }
}
