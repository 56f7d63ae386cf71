// What a person does who gives up on a run after a kill: cancels it, perhaps rewinds it, and starts another.
import { appendFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { StepRecord } from '../../src/client/runs/steps.js'
import type { Files } from './account.js'
import { turnOf, write } from './agent-script.js'
import type { Stored } from './disk.js'
import { checkLandings, checkNothingLeft, inspect, storedSince } from './inspect.js'
import type { Exit } from './killer.js'
import { CANCELLING, dice, REWINDING } from './kills.js'
import { briefly, byCommands, type Result } from './person.js'
import type { Run } from './scenario.js'
import type { Trial } from './trial.js'

/** The person's own file, which every workspace has. They write in it before a rewind, and make a second. */
export const DIARY = 'diary.txt'
const EDITED = [DIARY, 'letter.txt']

const BY_FILE = fileURLToPath(new URL('rewind-by-file.js', import.meta.url))

const SMALL_TASK: Run['again'] = {
  start: ['run', 'Start afresh', '--no-plan', '--check', 'test -f afresh.txt'],
  turn: (request) => turnOf('afresh', [[write('afresh.txt', 'afresh\n')], 'Done.'], request),
}

type Shown = Result & { steps: StepRecord[] }

/** Gives the command again until no kill has struck it. */
async function despiteKills(command: () => Promise<Exit>) {
  for (;;) {
    const { stdout, wasStruck } = await command()
    if (!wasStruck) return JSON.parse(stdout)
  }
}

/** Only a reply whose own step was cut short may be missing. */
function checkRepliesShown(trial: Trial, { steps }: Shown, before: Stored[]): void {
  const missing = storedSince(trial, before).filter(
    ({ reply, isSummary }) => reply && !isSummary && steps.every(({ usage }) => usage.outputTokens !== reply),
  )
  if (missing.length > trial.killer.cut.filter((step) => step !== 'callTool').length)
    trial.complain('lost', `the steps lack the replies ${missing.map(({ reply }) => reply).join(', ')}`)
}

/** The steps whose files are known: the start, and each one that a request of the top-level agent followed. */
function knownSteps({ account }: Trial, run: Run, { steps }: Shown, atStart: Files) {
  const later = (run.lands ? [] : steps).flatMap(({ agent, usage }, to) => {
    const files = account.requests[usage.outputTokens - 1]?.files
    return files && to > 0 && !agent.includes('/') ? { to, files } : []
  })
  return [{ to: 0, files: atStart }, ...later]
}

function* wrongFiles(expected: Files, found: Files) {
  for (const path of new Set([...Object.keys(expected), ...Object.keys(found)]))
    if (found[path] !== expected[path] && !/^\.(ctx|hive)\//.test(path))
      yield `${path} is ${JSON.stringify(found[path])}, not ${JSON.stringify(expected[path])}`
}

async function rewind(trial: Trial, run: Run, shown: Shown, atStart: Files): Promise<void> {
  const { runId, complain } = trial
  const { to, files } = dice(trial.setup.seed ?? '').pick(knownSteps(trial, run, shown, atStart))
  for (const path of EDITED) await appendFile(join(trial.root, path), 'Tuesday\n')
  const edits = Object.fromEntries(EDITED.map((path) => [path, `${atStart[path] ?? ''}Tuesday\n`]))

  trial.area = REWINDING
  let rewound = await despiteKills(() => trial.waggle(['rewind', runId, '--to', String(to)]))
  // What changed in the folder since a call was cut short may be the call's or the person's, so Waggle asks.
  if (rewound.status === 'needs_input' && !run.lands)
    rewound = await despiteKills(() => trial.killer.run([BY_FILE, runId, String(to), ...EDITED]))
  if (rewound.status !== 'complete' && !rewound.error?.includes('has changed nothing'))
    complain('badRewind', `the rewind gave ${JSON.stringify(rewound)}`)
  for (const wrong of wrongFiles({ ...files, ...edits }, await trial.readFiles()))
    complain('badRewind', `at step ${to}, ${wrong}`)
  await checkNothingLeft(trial)
  await checkLandings(trial, run)
}

async function startAgain(trial: Trial, run: Run): Promise<void> {
  const { start, turn } = run.again ?? SMALL_TASK!
  const again = { start, lands: run.again && run.lands }
  const before = trial.account.stored.at(-1)!
  trial.killer.keepOnly([])
  trial.laterTurn = turn
  try {
    const result = (await byCommands(trial, again, `${trial.runId}-again`))!
    await inspect(trial, again, result, before)
    if (result.verified === false || result.project?.sessions.some(({ verified }) => !verified))
      throw new Error('Its work is not verified.')
  } catch (error) {
    trial.complain('blocked', String(error))
  }
}

/** `before` is the workspace and the store as they were before the run. */
export async function stop(trial: Trial, run: Run, before: { files: Files; stored: Stored[] }) {
  const { account, runId } = trial
  trial.killer.keepOnly([CANCELLING, REWINDING])
  trial.area = CANCELLING
  const cancelled = await despiteKills(() => trial.waggle(['cancel', runId]))
  trial.killer.keepOnly([REWINDING])
  account.files = await trial.readFiles()

  if (!cancelled.error?.includes('There is no run')) {
    const show = () => trial.waggle(['show', runId, '--steps'])
    const shown: Shown = await despiteKills(show)
    if (shown.open !== false) throw new Error(`The cancel gave ${briefly(cancelled)}`)
    await inspect(trial, run, shown, before.stored)
    checkRepliesShown(trial, shown, before.stored)
    // Research has no checkpoints.
    if (shown.kind === 'research') account.stopped = 'cancel'
    if (account.stopped === 'rewind') await rewind(trial, run, shown, before.files)
  } else account.stopped = 'cancel'
  await startAgain(trial, run)
}
