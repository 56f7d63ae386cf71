import type { ClashChoice } from '../../client/index.js'
import { clean } from '../views/clean.js'
import { withDialog, type WithDialog } from './dialog.js'

export const askAboutClash = (
  path: string,
  open: WithDialog = withDialog,
): Promise<ClashChoice | undefined> =>
  open((dialog) =>
    dialog.choose(`Your changes to ${clean(path)} overlap the run's.`, [
      { value: 'keep', label: 'Keep mine', hint: 'the file stays as it is' },
      { value: 'restore', label: 'Restore', hint: 'your changes to it are overwritten' },
    ]),
  )
