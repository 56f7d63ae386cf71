// Recorded runs with checks: in the user's folder, in a copy, and by an outside agent, which is a scripted test double.
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { answering, ask, shell } from './setup.js'

const AGENT = fileURLToPath(new URL('../support/acp-agent.js', import.meta.url))
const check = 'test -f honey'

export function checkedRuns({ hive, at }) {
  /** Its command line names only the recording's folder. */
  function outsideAgent(id, prompts) {
    const { workspace } = at(id, `${id}-agent`)
    symlinkSync(AGENT, join(workspace.root, 'agent.js'))
    workspace.write('script.json', { prompts })
    return `acp:node ${join(workspace.root, 'agent.js')} ${join(workspace.root, 'script.json')}`
  }

  return {
    'check-finished': [
      'complete',
      (id) => hive(['Done.', shell('touch honey'), 'Done.']).run('Make honey', { ...at(id), check }),
    ],
    'check-waiting': [
      'needs_input',
      (id) => hive(['Done.', ask('Where from?')]).run('Make honey', { ...at(id), check }),
    ],
    'isolated-finished': [
      'complete',
      (id) =>
        hive([shell('touch wax'), 'Done.', shell('touch honey'), 'Done.']).run('Make honey', {
          ...at(id),
          check,
          isolated: true,
        }),
    ],
    'isolated-conflict': [
      'complete',
      (id) => {
        const place = at(id)
        const replies = [shell('echo Lime > honey'), 'Done.', shell('echo Both > honey'), 'Resolved.']
        const llm = answering((_, turn) => {
          // The user writes the same file while the run works.
          if (turn === 0) place.workspace.write('honey', 'Heather\n')
          return replies[turn]
        })
        return hive(undefined, { llm }).run('Make honey', { ...place, isolated: true })
      },
    ],
    'isolated-waiting': [
      'needs_input',
      (id) => hive([shell('touch honey'), ask('More?')]).run('Make honey', { ...at(id), isolated: true }),
    ],
    'executor-finished': [
      'complete',
      (id) => {
        const executor = outsideAgent(id, [['Done.'], [{ run: 'touch honey' }, 'Done now.']])
        return hive().run('Make honey', { ...at(id), check, executor })
      },
    ],
    'executor-waiting': [
      'needs_input',
      (id) => {
        const executor = outsideAgent(id, [[{ run: 'touch honey' }, 'Done.']])
        return hive().run('Make honey', { ...at(id), executor, approveTools: ['shell'] })
      },
    ],
  }
}
