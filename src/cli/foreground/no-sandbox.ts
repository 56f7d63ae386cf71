import { NoSandbox } from '../../client/index.js'
import type { Settings } from '../../domain/run/settings.js'
import type { WithDialog } from '../terminal/dialog.js'
import { isInteractive } from '../terminal/screen.js'

/** If `start` fails because no sandbox works, asks at a terminal whether to retry without one. */
export async function withNoSandboxPrompt<Result>(
  start: (settings: Settings) => Promise<Result>,
  open?: WithDialog,
): Promise<Result> {
  try {
    return await start({})
  } catch (error) {
    // Asking after the failure means that the other input has passed its checks. `--yes` does not answer this.
    if (!(error instanceof NoSandbox) || !isInteractive()) throw error
    const { confirmNoSandbox } = await import('../terminal/sandbox.js')
    if (!(await confirmNoSandbox(error.message, open))) throw error
    return start({ sandbox: 'off' })
  }
}
