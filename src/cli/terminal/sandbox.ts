import { clean } from '../views/clean.js'
import { yellow } from '../views/style.js'
import { withDialog, type WithDialog } from './dialog.js'

export async function confirmNoSandbox(problem: string, open: WithDialog = withDialog): Promise<boolean> {
  const choice = await open((dialog) => {
    dialog.show(yellow(clean(problem)))
    return dialog.choose('Go on without a sandbox?', [
      { value: 'no', label: 'No, stop here' },
      { value: 'yes', label: 'Yes', hint: 'commands then run with your full permissions' },
    ])
  })
  return choice === 'yes'
}
