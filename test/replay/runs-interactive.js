// Recorded runs that meet a person or the world: a follow-up, a note, a pause, a blocked host, a process and an outage.
import { answering, ask, refusal, shell } from './setup.js'

export function interactiveRuns({ hive, at }) {
  // The sandbox blocks the host, so no request leaves the machine.
  const blocked = () => hive([shell('curl -f http://bees.test/'), 'Done.'], { sandbox: 'on' })

  return {
    'follow-up-finished': [
      'complete',
      async (id) => {
        const agent = hive([shell('touch one'), 'Done.', shell('touch two'), 'Done.'])
        await agent.run('Count', at(`${id}-first`, id))
        return agent.continueRun(`${id}-first`, 'Count on', { id })
      },
    ],
    'note-finished': [
      'complete',
      (id) => {
        const llm = answering(async (_, turn) => {
          if (turn > 0) return 'I will not.'
          await agent.answer(id, 'Do not sweep')
          return shell('touch swept')
        })
        const agent = hive(undefined, { llm })
        return agent.run('Clean', at(id))
      },
    ],
    'pause-finished': [
      'complete',
      async (id) => {
        const agent = hive([ask('Which language?'), 'Salut.'])
        await agent.run('Greet', at(id))
        await agent.get(id).pause()
        await agent.answer(id, 'French')
        return agent.resume(id)
      },
    ],
    'host-waiting': ['needs_input', (id) => blocked().run('Fetch', at(id))],
    'host-finished': ['complete', (id) => blocked().run('Fetch', { ...at(id), onQuestion: () => 'always' })],
    'process-finished': [
      'complete',
      (id) =>
        hive([['__shell__', { command: 'sleep 600', background: true }], 'Started.']).run('Serve', at(id)),
    ],
    'output-finished': [
      'complete',
      (id) =>
        hive([shell('false'), ['__output__', { frames: 12 }]]).run('Count', {
          ...at(id),
          output: { type: 'object', properties: { frames: { type: 'number' } } },
        }),
    ],
    'outage-waiting': [
      'interrupted',
      // It wakes once, fails again, and waits for its next wake.
      async (id) => {
        let tries = 0
        const woken = new AbortController()
        const llm = answering(() => {
          if (++tries > 5) setTimeout(() => woken.abort(), 1000)
          return refusal(503)
        })
        const agent = hive(undefined, { llm, wakeDelay: 2 })
        await agent.run('Greet', { ...at(id), stay: true, pause: woken.signal })
        return agent.inspect(id)
      },
    ],
  }
}
