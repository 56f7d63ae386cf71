// Recorded agents that compact their conversation, wait for the approval of a call, or fork another run.
import { PLAN_FS_PATH, PLAN_PATH } from '../../dist/index.js'
import { answering, ask, shell } from './setup.js'

export function agentRuns({ hive, at }) {
  /** Fills the window with the output of commands until it is asked for a summary, and then gives `replies`. */
  function compacting(first, replies) {
    const opening = [first]
    let isCompacted = false
    const llm = answering((text) => {
      if (!text.startsWith('You summarise'))
        return isCompacted ? replies.shift() : (opening.shift() ?? shell("printf 'buzz %.0s' $(seq 1000)"))
      isCompacted = true
      return 'The bees buzzed.'
    })
    return hive(undefined, { llm, maxContextTokens: 8000, maxIterations: 15 })
  }

  return {
    'compaction-waiting': [
      'needs_input',
      (id) =>
        compacting(shell(`echo Write Salut > ${PLAN_FS_PATH}`), [ask('Which language?')]).planAndExecute(
          'Greet',
          at(id),
        ),
    ],
    'compaction-finished': [
      'complete',
      (id) => compacting(['TaskCreate', { subject: 'Listen' }], ['Done.']).run('Listen to the bees', at(id)),
    ],
    'approval-waiting': [
      'needs_input',
      (id) => {
        const place = at(id)
        place.workspace.write(PLAN_PATH, 'Write Salut\n')
        const agent = hive([shell('echo Salut > greeting')], { approveTools: ['__shell__'] })
        return agent.run('Greet', { ...place, mode: 'execute' })
      },
    ],
    'fork-finished': [
      'complete',
      async (id) => {
        const agent = hive([shell('touch one'), shell('touch two'), 'Done.', shell('touch three'), 'Done.'])
        await agent.run('Count', at(`${id}-origin`, id))
        return (await agent.rewind(`${id}-origin`, { id, to: 1, instruction: 'Skip two' })).fork
      },
    ],
  }
}
