/** A run as the calling model reads it: the library's result, made small, with a hint of what to do next. */
import type { RunHandle, RunResult } from '../../client/index.js'
import { isForPerson, isPausedByPerson, plainQuestions } from '../../domain/run/delegation.js'
import { describeWake, planNoun } from '../../domain/run/describe.js'
import { isApproval } from '../../domain/run/questions.js'
import { excerpt, shellWord } from '../../domain/text.js'
import type { FormState } from './elicitations.js'
import type { Call } from './tool.js'

export const MAX_RESULT_CHARS = 16_000

/** The longest text and list, tried in turn until the result fits. */
const CUTS = [
  { chars: 6000, items: 50 },
  { chars: 1500, items: 20 },
  { chars: 400, items: 5 },
]

/** Where the run stands. One that only waits for this process to take it up is not called paused. */
export async function statusOf(run: RunHandle, { service }: Call): Promise<RunResult> {
  const result = await run.status({ toolCalls: false })
  if (result.interrupted?.reason !== 'paused' || isPausedByPerson(result)) return result
  await service.carryOn(run.id)
  return run.status({ toolCalls: false })
}

/** What only the person can do for the run to go on. */
export function personsPart(run: RunResult): string | undefined {
  const question = run.questions.find(isForPerson)
  if (!run.open) return undefined
  if (question) return isApproval(question) ? 'approve or deny a tool call' : 'allow or deny a host'
  if (run.planHash !== undefined) return `review the ${planNoun(run.kind).toLowerCase()}`
  if (isPausedByPerson(run)) return 'resume it, since they paused it'
  return run.interrupted?.resumeWith && !run.wakeAt ? 'change a limit or a setting' : undefined
}

function endHint({ status, verified, interrupted, kind, research, project }: RunResult): string {
  if (status === 'failed') return 'The run has failed: see "error".'
  if (status !== 'complete') return `The run has ended without finishing (${interrupted?.reason ?? status}).`
  if (kind === 'research')
    return research?.report
      ? 'The research has ended. Call read for its report.'
      : 'Only its plan was written.'
  if (kind === 'project')
    return project?.sessions.length
      ? 'The run has ended. "response" says which sessions are verified, and what is left.'
      : 'The run has ended, and ran no session: see "response".'
  if (verified === false)
    return 'The agent has stopped, but a check FAILS, so the work is not done: see "checks".'
  return verified
    ? 'The run is complete, and its checks pass. Mind any "remarks".'
    : 'The agent has finished, and no check has verified its work: see "response".'
}

function personHint({ runId, page, next }: RunResult, part: string, form: FormState | undefined): string {
  const waits = `Not finished. The user must ${part}, which you may not do for them.`
  if (form?.isOpen) return `${waits} They have a form for it. Call wait again.`
  const atTerminal = `read \`waggle show ${shellWord(runId)}\` in their own terminal and, if they agree, run \`${next ?? ''}\``
  const ways = [atTerminal, page && `open ${page}`].filter(Boolean)
  const outcome = form?.problem ?? (form && 'They left its form without deciding.')
  return [waits, outcome, `Ask them to ${ways.join(', or to ')}. Then call wait with stay: true.`]
    .filter(Boolean)
    .join(' ')
}

function hintFor(run: RunResult, form?: FormState): string {
  if (!run.open) return endHint(run)
  const asked = plainQuestions(run).map(({ id }) => id)
  if (asked.length > 0)
    return `Not finished. It asks ${asked.join(', ')} in "questions". Call answer, after asking the user if you do not know.`
  const part = personsPart(run)
  if (part) return personHint(run, part, form)
  if (run.wakeAt) return `Not finished: see "interrupted". ${describeWake(run.wakeAt)} Call wait again.`
  return run.status === 'interrupted'
    ? 'Not finished. The run has stopped: see "interrupted". Call resume once the cause is gone, or tell the user.'
    : 'Not finished: the run is still running. Call wait again.'
}

function shortened(value: unknown, cut: (typeof CUTS)[number]): unknown {
  if (typeof value === 'string') return excerpt(value, cut.chars, 'Call read for the whole.')
  if (Array.isArray(value)) {
    const more = value.length - cut.items
    const kept = value.slice(0, cut.items).map((item) => shortened(item, cut))
    return more > 0 ? [...kept, `[${more} more left out. Call read for the whole.]`] : kept
  }
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, shortened(each, cut)]))
}

export function shown(run: RunResult, form?: FormState): object {
  const { toolCalls, usageByAgent, ...fields } = run
  const hint = hintFor(run, form)
  if (JSON.stringify(fields).length <= MAX_RESULT_CHARS) return { hint, ...fields }
  const { runId, kind, status, open, verified } = run
  const fits = CUTS.map((cut) => shortened(fields, cut) as object).find(
    (short) => JSON.stringify(short).length <= MAX_RESULT_CHARS,
  )
  return {
    hint: `${hint} This result is cut. Call read for the whole.`,
    ...(fits ?? { runId, kind, status, open, verified }),
  }
}
