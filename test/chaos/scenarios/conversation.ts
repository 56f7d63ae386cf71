// Three turns, with two notes that arrive while the model is replying. In the last turn it claims a pass three times.
import { command, insert, turnOf, write, type Steps } from '../agent-script.js'
import type { Scenario } from '../scenario.js'

export const conversation: Scenario = {
  name: 'conversation',
  files: { 'hive.txt': 'The hive is empty\n' },
  makes: ['clean.log', 'noted.log', 'honey.txt', 'thanked.log', 'try.log'],
  runs: [
    { start: ['run', 'Clean the hive', '--no-plan'] },
    { start: ['continue', 'Now add honey', '--check', 'test -f honey.txt'] },
    { start: ['continue', 'Now find a queen', '--check', 'test -f queen.txt'] },
  ],
  areas: { 'follow-up': ({ run }) => run > 0, 'unread note': ({ hasUnreadNote }) => hasUnreadNote },
  script({ note }) {
    const steps: Steps = [
      [command('clean')],
      // The note stops this call, so a `swept.log` would differ from the undisturbed run.
      () => note('Do not sweep').then(() => ({ calls: [command('swept')] })),
      [command('noted')],
      'Cleaned.',
      [write('honey.txt', 'honey\n'), insert('hive.txt', 'empty', 'no-more')],
      () => note('Thank the bees').then(() => 'Added.'),
      [command('thanked')],
      'Added, and thanked.',
      [command('try')],
      ...Array(3).fill('I found her, and the check passes.'),
    ]
    return { turn: (request) => turnOf('main', steps, request) }
  },
}
