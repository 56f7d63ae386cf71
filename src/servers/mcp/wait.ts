import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import type { RunResult } from '../../client/index.js'
import { plainQuestions } from '../../domain/run/delegation.js'
import { runUsageText, statusText } from '../../domain/run/describe.js'
import { personsPart, shown, statusOf } from './result.js'
import { defineTool, runId } from './tool.js'

const MAX_SECONDS = 45
const FIRST_DELAY_MS = 50
const MAX_DELAY_MS = 1000
/** Some clients restart their timeout at each report. */
const PROGRESS_MS = 5000

/** Whether the caller has something to do or to tell. */
function needsCaller(run: RunResult, waitsForPerson: boolean): boolean {
  if (!run.open || plainQuestions(run).length > 0) return true
  if (personsPart(run)) return !waitsForPerson
  return run.status === 'interrupted' && run.wakeAt === undefined
}

const progressText = (run: RunResult): string =>
  [statusText(run), run.phase, runUsageText(run)].filter(Boolean).join(', ')

export const waitTool = defineTool({
  name: 'wait',
  description: `Wait until a run ends, asks a question or needs the user, for at most ${MAX_SECONDS} s. The run is over only when "open" is false. Until then, follow "hint".`,
  input: z.object({
    id: runId,
    seconds: z.number().min(0).optional().describe('0 gives the status at once'),
    stay: z.boolean().optional().describe('Also wait while the user decides, once you have told them'),
  }),
  readOnly: true,
  async handle({ id, seconds = MAX_SECONDS, stay = false }, call) {
    const { hive, elicitations, receivedAt, signal, progress } = call
    const run = hive.get(id)
    const deadline = receivedAt + Math.min(seconds, MAX_SECONDS) * 1000
    let reported = { text: '', at: 0 }
    for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 1.5, MAX_DELAY_MS)) {
      const settled = elicitations.settled
      const result = await statusOf(run, call)
      // A form that has ended meanwhile may have changed the run.
      if (settled !== elicitations.settled) continue
      const form = elicitations.offer(run, result)
      const leftMs = deadline - Date.now()
      if (leftMs <= 0 || signal.aborted || needsCaller(result, stay || form?.isOpen === true))
        return shown(result, form)

      const text = progressText(result)
      if (text !== reported.text || Date.now() - reported.at > PROGRESS_MS) {
        progress(text)
        reported = { text, at: Date.now() }
      }
      await sleep(Math.min(delayMs, leftMs), undefined, { signal }).catch(() => undefined)
    }
  },
})
