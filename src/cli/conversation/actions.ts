/** What the commands that need the engine do. */
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { Command } from 'commander'
import { readAttachments } from '../../client/index.js'
import { WaggleError } from '../../domain/errors.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import { oneLine } from '../../domain/text.js'
import { withSettings } from '../flags/common.js'
import { askAboutClash } from '../terminal/clash.js'
import { screen, wrapped } from '../terminal/screen.js'
import { clean, cleanAll } from '../views/clean.js'
import { filesChanged } from '../views/outcome.js'
import { patchView } from '../views/patch.js'
import { bold, dim, lines, yellow } from '../views/style.js'
import type { CommandName } from './commands.js'
import type { Session } from './session.js'
import { costView, processesView } from './views.js'

const tell = (text: string): void => screen.print(`\n${wrapped(text)}`)

function requireNoOpenTurn({ openTurn }: Session, command: CommandName): void {
  if (openTurn) throw new WaggleError(`A turn is open. Stop it with Esc, and then give /${command} again.`)
}

async function diff(session: Session, which: string): Promise<void> {
  if (which !== '' && which !== 'all') throw new WaggleError('Give /diff, or /diff all.')
  const views: string[] = []
  for (const { runId, task, phase } of (await session.conversation.turns()).reverse()) {
    if (phase === undefined || phase === 'planning') continue
    const { patch, notices } = await session.hive.get(runId).diff()
    if (patch === '' && notices.length === 0) continue
    views.unshift(
      lines(
        wrapped(dim(`Changes of "${oneLine(clean(task), 70)}"`)),
        patchView(patch),
        yellow(clean(lines(...notices))),
      ),
    )
    if (which === '') break
  }
  screen.print(`\n${views.join('\n\n') || 'This conversation has changed no file.'}`)
}

async function rewind(session: Session): Promise<void> {
  requireNoOpenTurn(session, 'rewind')
  const onClash = (path: string) => askAboutClash(path, session.deps.withDialog)
  const { status, task, files, clashes, notices, undo } = cleanAll(
    await session.conversation.rewindTurn({ onClash }),
  )
  if (status === 'needs_input') throw new WaggleError('Nothing was rewound, since a clash was not settled.')
  const kept = clashes.filter((clash) => files.every(({ path }) => path !== clash))
  tell(
    lines(
      bold(`Rewound "${oneLine(task, 70)}". The agent no longer remembers that turn.`),
      filesChanged(files),
      ...kept.map((path) => `  Kept your ${path}.`),
      ...notices.map((notice) => dim(`  ${notice}`)),
      undo && dim(`  To undo this: ${undo}`),
    ),
  )
}

async function model({ settings, conversation, deps }: Session, name: string): Promise<void> {
  const { status } = deps
  if (name !== '') settings.model = status.model = await conversation.model({ model: name })
  status.model ??= await conversation.model(settings)
  const noun =
    status.executor === undefined
      ? 'The model'
      : `${clean(status.executor)} chooses its own model. The model that plans`
  const current = `${noun} is ${clean(status.model ?? 'chosen by the workers')}`
  tell(
    name === ''
      ? `${current}. To change it: /model PROVIDER:MODEL`
      : `${current}, from your next message on.`,
  )
}

async function cost({ conversation }: Session): Promise<void> {
  screen.print(`\n${costView(await conversation.turns({ withTakenBack: true }))}`)
}

/** A terminal quotes or escapes the path of a file that is dropped on it. */
const pathIn = (typed: string): string =>
  resolve((/^(["'])(.*)\1$/.exec(typed)?.[2] ?? typed.replace(/\\(.)/g, '$1')).replace(/^~(?=\/)/, homedir()))

async function image({ deps: { status } }: Session, file: string): Promise<void> {
  const images = file === '' ? [] : [...new Set([...status.images, pathIn(file)])]
  await readAttachments(images)
  status.images = images
}

async function open({ conversation, openedPorts }: Session, given: string): Promise<void> {
  if (given === '') {
    tell(processesView(await conversation.processes()) || 'No background process is running.')
    return
  }
  const port = Number(given)
  if (!/^\d+$/.test(given) || port < 1 || port > 65_535)
    throw new WaggleError('Give the number of a port, as in /open 3000.')
  const url = openedPorts.get(port) ?? (await conversation.openPort(port))
  openedPorts.set(port, url)
  tell(`Port ${port} is open at ${url} until you leave.`)
}

/** Reads flags such as `--max-cost 5`, as `waggle resume` does. */
async function settingsIn(flags: string): Promise<Settings> {
  const command = withSettings(
    new Command()
      .helpOption(false)
      .exitOverride()
      .configureOutput({ writeErr: () => undefined }),
  )
  const words = (flags.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) =>
    word.replace(/^(["'])(.*)\1$/, '$2'),
  )
  await command.action(() => undefined).parseAsync(words, { from: 'user' })
  return settingsOf(command.opts())
}

async function resume(session: Session, flags: string): Promise<void> {
  const { openTurn, settings, deps } = session
  const { offered } = deps.status
  const changed = { ...settings, ...(await settingsIn(flags)) }
  if (openTurn) {
    await openTurn.run.resume(changed)
    Object.assign(settings, changed)
    openTurn.follow()
    return
  }
  if (offered === undefined) throw new WaggleError('No turn is parked, so there is nothing to resume.')
  Object.assign(settings, changed)
  await session.goOn(offered)
}

async function startNew(session: Session): Promise<void> {
  requireNoOpenTurn(session, 'new')
  await session.switchTo(undefined)
  Object.assign(session.deps.status, { mode: session.flags.plan ? 'plan' : 'execute', offered: undefined })
  tell(bold('A new conversation.'))
  await session.findModel()
}

const ACTIONS: Partial<Record<CommandName, (session: Session, argument: string) => Promise<void>>> = {
  diff,
  rewind,
  model,
  cost,
  image,
  open,
  resume,
  new: startNew,
}

export async function runCommand(session: Session, name: CommandName, argument: string): Promise<void> {
  await ACTIONS[name]?.(session, argument)
}
