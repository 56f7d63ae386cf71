import { clean } from '../views/clean.js'
import { yellow } from '../views/style.js'
import { withDialog } from './dialog.js'
import { write } from './screen.js'

export async function confirmNoSandbox(problem: string): Promise<boolean> {
  const choice = await withDialog((dialog) => {
    write(yellow(clean(problem)))
    return dialog.choose('Go on without a sandbox?', [
      { value: 'no', label: 'No, stop here' },
      { value: 'yes', label: 'Yes', hint: 'commands then run with your full permissions' },
    ])
  })
  return choice === 'yes'
}
