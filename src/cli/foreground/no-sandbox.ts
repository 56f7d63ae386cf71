import type { Env } from '../../adapters/secrets.js'
import { sandboxProblem } from '../../adapters/shell/index.js'
import { messageOf } from '../../domain/errors.js'
import type { Settings } from '../../domain/run/settings.js'
import { isInteractive } from '../terminal/screen.js'

/** Where `start` refuses for want of a sandbox, asks a person who is here whether to start without one. */
export async function offeringNoSandbox<Result>(
  env: Env,
  start: (settings: Settings) => Promise<Result>,
): Promise<Result> {
  try {
    return await start({})
  } catch (error) {
    // Asked only now, when the rest of the input is known to be good. `--yes` is no answer to it.
    const problem = messageOf(error)
    if (!isInteractive() || problem !== (await sandboxProblem(env))) throw error
    const { agreesToNoSandbox } = await import('../terminal/sandbox.js')
    if (!(await agreesToNoSandbox(problem))) throw error
    return start({ sandbox: 'off' })
  }
}
