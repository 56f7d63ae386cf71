import { NoSandbox } from '../../client/index.js'
import type { Settings } from '../../domain/run/settings.js'
import { isInteractive } from '../terminal/screen.js'

/** Where `start` refuses since no sandbox works, asks a person who is here whether to start without one. */
export async function offeringNoSandbox<Result>(
  start: (settings: Settings) => Promise<Result>,
): Promise<Result> {
  try {
    return await start({})
  } catch (error) {
    // Asked only now, when the rest of the input is known to be good. `--yes` is no answer to it.
    if (!(error instanceof NoSandbox) || !isInteractive()) throw error
    const { agreesToNoSandbox } = await import('../terminal/sandbox.js')
    if (!(await agreesToNoSandbox(error.message))) throw error
    return start({ sandbox: 'off' })
  }
}
