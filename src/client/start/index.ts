import { keyedLimit } from '../../adapters/keyed-limit.js'
import { WaggleError } from '../../domain/errors.js'
import { settingsOf } from '../../domain/run/settings.js'
import { describe } from '../../temporal/workflows.js'
import type { ClientContext } from '../context.js'
import { resume } from '../runs/control.js'
import { findRun } from '../runs/view.js'
import { prepare, requireStartInput, type StartInput } from './input.js'
import { runIdFor } from './preflight.js'
import { startRun } from './start-run.js'

const onePerId = keyedLimit()

function exists(context: ClientContext, id: string): Promise<boolean> {
  return context.connected(async (server) => {
    const view = await findRun(server, id)
    if (view) await server.admit?.(view)
    if (view) return true
    if (!(await describe(server, id))) return false
    throw new WaggleError(`${id} is the id of a workflow that is not Waggle's. Choose another id.`, {
      code: 'conflict',
    })
  })
}

async function prepareAndStart(context: ClientContext, input: StartInput<unknown>): Promise<string> {
  const prepared = await prepare(context, input)
  if (!('resumes' in prepared))
    return startRun(context, { ...prepared, needsUnusedId: input.id !== undefined })
  await resume(context, prepared.resumes, settingsOf(input))
  return prepared.resumes
}

/** Gives the run's id. With an id that a run has, open or closed, it starts nothing, so a caller can safely retry. */
export async function startOnce(context: ClientContext, input: StartInput<unknown>): Promise<string> {
  requireStartInput(input)
  if (input.id === undefined) return prepareAndStart(context, input)
  const id = runIdFor(input.id, '')
  return onePerId(id, async () => {
    if (await exists(context, id)) return id
    try {
      return await prepareAndStart(context, input)
    } catch (error) {
      // Another process may have started it meanwhile, and taken its folder.
      const isRace = error instanceof WaggleError && error.code === 'conflict'
      if (isRace && (await exists(context, id))) return id
      throw error
    }
  })
}
