/** A conversation is a chain of runs, one for each turn. These functions walk it. */
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import type { Store } from '../../adapters/store/store.js'
import { turnRecords } from '../../adapters/store/turns.js'
import { filesWereRewound } from '../../domain/agent/conversation.js'
import type { Server } from '../../temporal/index.js'
import { findRun, type RunView } from '../runs/view.js'

/** The last turn of the conversation that a run is part of. */
export async function latestTurn(server: Server, view: RunView): Promise<RunView> {
  const link = view.uid === undefined ? undefined : await turnRecords(server.store, view.uid).followUp.read()
  const next = link && (await findRun(server, link.runId))
  return next && next.uid === link.uid ? latestTurn(server, next) : view
}

/** A turn counts again if its rewind was refused or has been undone. */
export async function isTakenBack(store: Store, { uid }: RunView): Promise<boolean> {
  if (uid === undefined) return false
  const steps = await turnRecords(store, uid).takenBack.read()
  if (steps === undefined) return false
  return ((await rewindRecords(store, uid).rewinds.read())?.stack.at(-1)?.to ?? steps) === 0
}

/** The turns from `latest` back to the first that the server still has. */
export async function* turnsBefore(server: Server, latest: RunView): AsyncGenerator<RunView> {
  for (let view: RunView | undefined = latest; view;) {
    yield view
    const earlier: RunView | undefined =
      view.follows === undefined ? undefined : await findRun(server, view.follows)
    // An id may have been used again since.
    view = earlier && earlier.startedAt < view.startedAt ? earlier : undefined
  }
}

/** The turn that a follow-up continues from. */
export async function lastKeptTurn(server: Server, latest: RunView): Promise<RunView | undefined> {
  for await (const view of turnsBefore(server, latest))
    if (!(await isTakenBack(server.store, view))) return view
  return undefined
}

/** Records a rewind for the conversation's next turn, which remembers work that may now be undone. */
export async function noteRewind(server: Server, rewound: RunView, paths: string[]): Promise<void> {
  if (paths.length === 0 || (await isTakenBack(server.store, rewound))) return
  const uid = (await lastKeptTurn(server, await latestTurn(server, rewound)))?.uid
  if (uid === undefined) return
  const { rewindNotices } = turnRecords(server.store, uid)
  await rewindNotices.write([...((await rewindNotices.read()) ?? []), filesWereRewound(rewound.task, paths)])
}
