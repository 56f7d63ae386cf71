import { EXIT, exitWith } from '../exit.js'
import { screen } from '../terminal/screen.js'
import { yellow } from '../views/style.js'

/** The first Ctrl-C or SIGTERM aborts the controller, and the second exits at once. */
export function abortOnInterrupt(action: string, runId?: () => string | undefined): AbortController {
  const controller = new AbortController()
  const onSignal = () => {
    if (controller.signal.aborted) {
      screen.showLive(undefined)
      const problem = 'Stopped at once. `waggle resume` continues an open run.'
      void exitWith({ json: { runId: runId?.(), status: 'interrupted' }, problem, code: EXIT.failed })
    } else {
      screen.print(yellow(`${action}. Press Ctrl-C again to exit at once.`))
      controller.abort()
    }
  }
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal)
  return controller
}
