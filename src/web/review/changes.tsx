/** What changed between two texts of a plan. Plans are prose, so the changed words are marked too. */
import { diffWordsWithSpace, structuredPatch } from 'diff'
import { useMemo } from 'preact/hooks'
import { withInvisibleShown } from './hidden.js'

const LINES_TIMEOUT_MS = 500
/** Where more words than this differ, marks on them would be noise. */
const MAX_WORD_EDITS = 60

interface Run {
  sign: string
  text: string
}

/** Joins the lines that follow each other with one sign. */
function runsOf(lines: string[]): Run[] {
  const runs: Run[] = []
  for (const line of lines) {
    const [sign, text, last] = [line.charAt(0), `${line.slice(1)}\n`, runs.at(-1)]
    if (last?.sign === sign) last.text += text
    else runs.push({ sign, text })
  }
  return runs
}

function Lines({ run: { sign, text }, other }: { run: Run; other?: Run }) {
  if (sign === ' ') return <div>{text}</div>
  const isPair = other !== undefined && other.sign !== ' '
  const words = isPair ? diffWordsWithSpace(text, other.text, { maxEditLength: MAX_WORD_EDITS }) : undefined
  const content = words?.map(
    ({ added, removed, value }) => !added && (removed ? <mark>{value}</mark> : value),
  )
  return sign === '+' ? <ins>{content ?? text}</ins> : <del>{content ?? text}</del>
}

/** A last line that only lost its line break is no change to a reader. */
const comparable = (text: string): string => `${withInvisibleShown(text).trimEnd()}\n`

function changesOf(from: string, to: string) {
  const [before, after] = [comparable(from), comparable(to)]
  if (before === after) return <p class="muted">Nothing changed.</p>
  const options = { context: 1, timeout: LINES_TIMEOUT_MS }
  const patch = structuredPatch('', '', before, after, undefined, undefined, options)
  if (!patch) return <p class="muted">Too much changed to compare. Read the whole text again.</p>
  return (
    <div class="changes">
      {patch.hunks.map(({ lines }) => (
        <div>
          {runsOf(lines).map((run, index, runs) => (
            <Lines run={run} other={runs[run.sign === '-' ? index + 1 : index - 1]} />
          ))}
        </div>
      ))}
    </div>
  )
}

export const Changes = ({ from, to }: { from: string; to: string }) =>
  useMemo(() => changesOf(from, to), [from, to])
