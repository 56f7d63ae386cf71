/** Gives a person's text to a run. */
import type { RunResult } from '../../client/index.js'
import { ApiError, get, post, runPath } from '../lib/api.js'
import { goTo } from '../lib/router.js'
import { useDraft } from '../lib/use-draft.js'

/** `crypto.randomUUID` is missing where the page is not on loopback or HTTPS. */
const newId = (prefix: string): string =>
  `${prefix}-${[...crypto.getRandomValues(new Uint8Array(4))].map((byte) => byte.toString(16).padStart(2, '0')).join('')}`

const exists = (runId: string): Promise<boolean> =>
  get(runPath(runId, '?toolCalls=false')).then(
    () => true,
    (error: unknown) => {
      if (error instanceof ApiError && error.code === 'not_found') return false
      throw error
    },
  )

/**
 * Starts a run and goes to it. The id is kept until a response has come, so the same request again finds
 * the run that a lost response hid. `start` gives false if it started nothing.
 */
export function useStartOnce(key: string, prefix: string) {
  const [tried, setTried] = useDraft<{ request?: string; id?: string }>(`starting.${key}`, {})
  return async (request: string, start: (id: string) => Promise<boolean>): Promise<boolean> => {
    const earlier = tried.request === request ? tried.id : undefined
    const id = earlier ?? newId(prefix)
    setTried({ request, id })
    const hasStarted = (earlier !== undefined && (await exists(id))) || (await start(id))
    setTried(undefined)
    if (hasStarted) goTo('runs', id)
    return hasStarted
  }
}

/** A note is in no store until the agent reads it, so the page remembers the ones that it sent. */
export interface SentNote {
  text: string
  /** The time of the last step that was shown when it was sent. */
  after: string
}

export const useSentNotes = (runId: string) => useDraft<SentNote[]>(`notes.${runId}`, [])

/** Sends a note to an open run, and else a follow-up. `after` tells the note from an earlier one with the same text. */
export function useSend({ runId, open }: RunResult) {
  const startOnce = useStartOnce(runId, 'run')
  const [notes, setNotes] = useSentNotes(runId)
  return async (text: string, after = ''): Promise<void> => {
    if (!open) {
      await startOnce(text, (id) =>
        post(runPath(runId, '/send?toolCalls=false'), { text, id }).then(() => true),
      )
      return
    }
    // Unlike `send`, this neither answers a question that has just opened, nor resumes a paused run.
    await post(runPath(runId, '/answer?toolCalls=false'), { answer: text, asNote: true })
    setNotes([...notes, { text, after }])
  }
}
