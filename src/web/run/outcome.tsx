/** How a run has ended, and what qualifies that. */
import type { RunResult } from '../../client/index.js'
import type { CheckResult } from '../../domain/checks/result.js'
import { exitNoteOf } from '../../domain/checks/remarks.js'
import { Fold, Mark } from './fold.js'
import { Output } from '../parts/output.js'

export function Check({ check, startsOpen }: { check: CheckResult; startsOpen?: boolean }) {
  const { command, passed, output } = check
  const note = passed ? undefined : exitNoteOf(output)
  const summary = (
    <>
      <Mark state={passed ? 'passed' : 'failed'} />
      <span class="fold-title">{command}</span>
      <span class="fold-note">{passed ? 'check passed' : `check failed${note ? ` (${note})` : ''}`}</span>
    </>
  )
  return (
    <Fold summary={summary} startsOpen={startsOpen}>
      <Output text={output} showsEnd />
    </Fold>
  )
}

function landingText({ isolated, landed, copy, open }: RunResult): string | undefined {
  if (!isolated) return undefined
  const state = landed ? 'It has landed.' : `It has not landed${open ? ' yet' : ''}.`
  return `This run works in a copy. ${state}${copy === undefined ? '' : ` Its copy is ${open ? 'at' : 'kept at'} ${copy}`}`
}

const FAILURE_LINES = 3

/** A project's error has a line for each session that did not start. */
function Failure({ error }: { error: string }) {
  const lines = error.split('\n')
  const rest = lines.slice(FAILURE_LINES)
  if (rest.length < FAILURE_LINES) return <p class="callout bad as-typed">{error}</p>
  return (
    <div class="callout bad as-typed">
      {lines.slice(0, FAILURE_LINES).join('\n')}
      <details>
        <summary>{rest.length} more lines</summary>
        {rest.join('\n')}
      </details>
    </div>
  )
}

export function Outcome({ run }: { run: RunResult }) {
  const { open, error, interrupted, next, checks = [], remarks = [], notices } = run
  const landing = landingText(run)
  return (
    <>
      {error && <Failure error={error} />}
      {!open && interrupted && (
        <p class="callout">
          {interrupted.message} {next && <code>{next}</code>}
        </p>
      )}
      {(checks.length > 0 || remarks.length > 0 || landing) && (
        <section class="stack tight" aria-label="Verdict">
          {checks.map((check) => (
            <Check key={check.command} check={check} startsOpen={!check.passed} />
          ))}
          {remarks.map((remark) => (
            <p key={remark} class={checks.length > 0 ? 'callout waiting' : 'muted'}>
              {remark}
            </p>
          ))}
          {landing && <p class="muted">{landing}</p>}
        </section>
      )}
      {notices.length > 0 && (
        <ul class="callout plain-list stack tight" aria-label="Notices">
          {notices.map((notice) => (
            <li key={notice}>{notice}</li>
          ))}
        </ul>
      )}
    </>
  )
}
