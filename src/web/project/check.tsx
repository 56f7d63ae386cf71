/** A check's command, and its last result with the files that it ran on. */
import type { SessionDetail } from '../../client/index.js'
import { Badge } from '../parts/badge.js'
import { Output } from '../parts/output.js'

const RAN_ON = {
  start: 'before any work of this run',
  attempt: 'on work that has not landed',
  landing: 'on the merged files, when the work landed',
  final: 'in the final checks',
}

interface Props {
  id: string
  title: string
  level: 2 | 3
  check: SessionDetail['check']
}

export function Check({ id, title, level, check: { command, last } }: Props) {
  const Heading = level === 2 ? 'h2' : 'h3'
  const result = last?.result
  // A pass on earlier files says nothing of the folder as it is now.
  const tone = !result?.passed ? 'bad' : last?.on === 'final' ? 'good' : 'neutral'
  return (
    <>
      <div class="row">
        <Heading id={id}>{title}</Heading>
        {last && <Badge tone={tone}>{last.result.passed ? 'passed' : 'failed'}</Badge>}
        <span class="muted">{last ? RAN_ON[last.on] : command ? 'No result yet.' : 'There is none.'}</span>
      </div>
      {(result ?? command) && <pre class="check-command">{result?.command ?? command}</pre>}
      {result &&
        (result.output.trim() === '' ? (
          <p class="muted">It printed nothing.</p>
        ) : (
          <details open={!result.passed}>
            <summary>Output</summary>
            <Output text={result.output} showsEnd />
          </details>
        ))}
      {command && result && result.command !== command && (
        <>
          <p class="muted">Its own check is another:</p>
          <pre class="check-command">{command}</pre>
        </>
      )}
    </>
  )
}
