import type { ClashChoice, Rewound } from '../../client/index.js'
import { WaggleError } from '../../domain/errors.js'
import { settingsOf } from '../../domain/run/settings.js'
import { count, paragraphs } from '../../domain/text.js'
import { withFollower, reportStop } from '../foreground/follow-run.js'
import type { RewindFlags } from '../flags/rewind.js'
import { withNoSandboxPrompt } from '../foreground/no-sandbox.js'
import { hiveFor } from '../open-hive.js'
import { EXIT, type CommandResult } from '../exit.js'
import { isInteractive, write } from '../terminal/screen.js'
import { cleanAll } from '../views/clean.js'
import { bold, cyan, dim, lines, yellow } from '../views/style.js'

const MAX_LISTED = 40
const CLASH_ADVICE =
  'Run it again with `--on-clash keep` to leave these files as they are, or `--on-clash restore` to overwrite them.'

const askAboutClash = async (path: string): Promise<ClashChoice | undefined> =>
  (await import('../terminal/clash.js')).askAboutClash(path)

const indentedRows = (rows: string[]): string =>
  lines(
    ...rows.slice(0, MAX_LISTED).map((row) => `  ${row}`),
    rows.length > MAX_LISTED && dim(`  and ${rows.length - MAX_LISTED} more, which --json lists`),
  )

function reportOf(rewound: Rewound): CommandResult {
  const { runId, status, step, files, clashes, notices, undo } = cleanAll(rewound)
  if (status === 'needs_input') {
    const heading = yellow("Nothing was changed, since your changes overlap the run's in:")
    const text = paragraphs(lines(heading, indentedRows(clashes)), lines(...notices), CLASH_ADVICE)
    return { json: { ...rewound, error: CLASH_ADVICE }, text, code: EXIT.waiting }
  }
  const kept = clashes.filter((clash) => files.every(({ path }) => path !== clash))
  const text = paragraphs(
    lines(
      bold(`The files are at step ${step} of ${runId}: ${count(files.length, 'file')} changed.`),
      indentedRows(files.map(({ change, path }) => `${change.padEnd(8)} ${path}`)),
      indentedRows(kept.map((path) => `${'kept'.padEnd(8)} ${path}`)),
    ),
    lines(...notices.map(dim)),
    undo && `To undo this: ${cyan(undo)}`,
  )
  return { json: rewound, text }
}

export default async function rewind(
  runId: string,
  instruction: string | undefined,
  flags: RewindFlags,
): Promise<CommandResult> {
  const { to, undo, id } = flags
  if (to === undefined && !undo) throw new WaggleError('Give `--to STEP` (0 is before the run), or `--undo`.')
  if (undo && instruction !== undefined)
    throw new WaggleError('An instruction forks from a step, so it needs `--to STEP` in place of `--undo`.')
  const hive = await hiveFor(flags)
  const run = hive.get(runId)
  const onClash = flags.onClash ?? (isInteractive() ? askAboutClash : undefined)
  if (to === undefined) return reportOf(await run.undoRewind({ onClash }))
  if (instruction === undefined) return reportOf(await run.rewind({ to, onClash }))

  const onFork = (rewound: Rewound) => write(paragraphs(reportOf(rewound).text, bold('Forking from there:')))
  const options = { ...settingsOf(flags), to, instruction, onClash, onFork, id }
  const { fork, ...rewound } = await withFollower(hive, flags, (follower) =>
    withNoSandboxPrompt((settings) => run.rewind({ ...options, ...settings, ...follower })),
  )
  if (!fork) return reportOf(rewound)
  const report = await reportStop(hive, fork, flags)
  return { ...report, json: { ...report.json, rewound } }
}
