/** Formats the parts of a run's result for the terminal. */
import type { FileChange, RunResult } from '../../client/index.js'
import { PLAN_PATH } from '../../domain/agent/plan-file.js'
import type { CheckResult } from '../../domain/checks/result.js'
import { exitNoteOf } from '../../domain/checks/remarks.js'
import {
  describeWake,
  executorText,
  planNoun,
  runUsageText,
  statusText,
  takesEdits,
} from '../../domain/run/describe.js'
import type { RunKind } from '../../domain/run/input.js'
import type { Plan } from '../../domain/run/memo.js'
import { hostsAskedIn, isApproval, optionsOf, type PendingQuestion } from '../../domain/run/questions.js'
import { oneLine, paragraphs, shellWord } from '../../domain/text.js'
import { cleanAll, safeJson } from './clean.js'
import { highlight } from './markdown.js'
import { filesChanged, tasksLeft } from './outcome.js'
import { researchFacts } from './research.js'
import { bold, cyan, dim, factLines, green, indent, lines, red, yellow } from './style.js'

export const STATUS_COLOUR = {
  running: cyan,
  needs_input: yellow,
  interrupted: yellow,
  complete: green,
  failed: red,
}

export const planBlock = ({ hash, text }: Plan, kind: RunKind): string =>
  `${bold(planNoun(kind))} ${dim(hash)}\n${indent(highlight(text))}`

export const outputBlock = ({ output }: RunResult): string | undefined => output && safeJson(output)

export function questionBlock({ id, agent, questions }: PendingQuestion): string {
  const parts = questions.map((part, index) => {
    const number = questions.length > 1 ? `${index + 1}. ` : ''
    const options = optionsOf(part).map(
      ({ label, description }) => `  ${dim('-')} ${label}${description ? dim(`: ${description}`) : ''}`,
    )
    return lines(`${number}${part.header ? `${part.header}: ` : ''}${part.question}`, ...options)
  })
  return `${bold(`Question ${id}`)} ${dim(`from ${agent}`)}\n${indent(parts.join('\n'))}`
}

export function nextBlock({
  runId,
  kind,
  next,
  planHash,
  questions,
  host,
  copy,
}: RunResult): string | undefined {
  if (next === undefined) return undefined
  const target = `${shellWord(runId)} --plan ${planHash ?? ''}`
  return lines(
    `${bold('Next:')} ${cyan(next)}`,
    questions[0] &&
      isApproval(questions[0]) &&
      dim('  any other answer denies the call, and the agent reads it'),
    questions[0] &&
      hostsAskedIn(questions[0]) &&
      dim('  or answer "always"; anything but a yes denies, and the agent reads it'),
    planHash !== undefined &&
      questions.length === 0 &&
      dim(
        lines(
          takesEdits(kind) &&
            host === undefined &&
            `  or: edit ${copy === undefined ? '' : `${copy}/`}${PLAN_PATH} first, and your version is executed`,
          `  or: waggle revise ${target} --resume "what to change"`,
          `  or: waggle reject ${target}`,
        ),
      ),
  )
}

export function checkLine({ command, passed, output }: CheckResult): string {
  const note = passed ? undefined : exitNoteOf(output)
  return `  ${passed ? green('✓') : red('✗')} ${oneLine(command.replaceAll('\n', ' ⏎ '), 200)}${note ? dim(` (${note})`) : ''}`
}

/** Where an isolated run's work is. */
function landingLine({ isolated, landed, copy, open, interrupted }: RunResult): string | undefined {
  if (!isolated) return undefined
  const state = landed ? 'It has landed. ' : `It has not landed${open ? ' yet' : ''}. `
  const place = copy === undefined ? '' : `Its copy is ${open ? 'at' : 'kept at'} ${copy}`
  const line = `${interrupted?.reason === 'not_landed' ? '' : state}${place}`.trim()
  return line && `  ${line}`
}

export function statusView(result: RunResult): string {
  const run = cleanAll(result)
  const { runId, interrupted, error, checks = [], remarks = [] } = run
  const status = run.verified === false ? 'failed' : run.status
  const mark = { complete: '✓', failed: '✗', interrupted: '■', needs_input: '?', running: '●' }[status]
  const head = STATUS_COLOUR[status](`${mark} ${bold(runId)} ${statusText(run)}`)
  const spent = runUsageText(run)
  return lines(
    `${head} ${dim(`(${spent})`)}`,
    interrupted?.message,
    run.wakeAt && describeWake(run.wakeAt),
    error,
    landingLine(run),
    ...checks.map(checkLine),
    ...remarks.map((remark) => `  ${checks.length > 0 ? yellow(remark) : dim(remark)}`),
  )
}

/** What a command prints when its run ends, or can go no further. */
export function stopView(
  result: RunResult & { files?: FileChange[] },
  how: { madePlan: boolean; wasPrompted: boolean },
): string {
  const run = cleanAll(result)
  const showsPlan = how.madePlan || (run.planHash !== undefined && !how.wasPrompted)
  return paragraphs(
    showsPlan && run.plan && planBlock(run.plan, run.kind),
    highlight(run.response),
    outputBlock(result),
    ...run.questions.map(questionBlock),
    lines(
      statusView(run),
      run.files && filesChanged(run.files),
      tasksLeft(run),
      factLines({ Executor: executorText(run) }),
      run.research && factLines({ ...researchFacts(run.research), History: run.url }),
      run.project && factLines({ History: run.url }),
      nextBlock(run),
    ),
  )
}

export function verdictView(result: RunResult & { verdict: string }): string {
  const run = cleanAll(result)
  return lines(
    `${green('✓')} ${run.verdict}`,
    run.status === 'running' &&
      `Another process serves the run. To follow it: waggle show ${shellWord(run.runId)} --follow`,
    nextBlock(run),
  )
}
