// Kills the command at the worst moments of an outside agent's work. The agent is a scripted test double.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { cli, until } from '../support/cli.js'
import { needs } from '../support/programs.js'
import { harness } from '../support/harness.js'
import { agentLog, scriptedAgent } from '../support/scripted-agent.js'

const { client } = await harness()
const sandboxed = needs('bwrap').concurrent
const KILLER = fileURLToPath(new URL('../support/kill-at.js', import.meta.url))
const isAlive = (pattern: string) => spawnSync('pgrep', ['-f', pattern]).status === 0
const logOf = async (id: string) =>
  agentLog((await client.workflow.getHandle(id).describe()).memo?.uid as string)

sandboxed(
  'after a SIGKILL in a command, the session is loaded and the command is not run again',
  async () => {
    const { id, start, json, read, has } = await cli()
    const marker = `sleep 1000.${Date.now()}`
    const executor = scriptedAgent([
      [{ run: `echo once >> ran; ${marker}` }],
      [{ run: 'touch done' }, 'Finished.'],
    ])
    const { child, ended } = start([
      'execute',
      'Work',
      '--id',
      id,
      '--executor',
      executor,
      '--check',
      'test -f done',
    ])
    await until('the command', () => isAlive(`^${marker}`))
    child.kill('SIGKILL')
    await ended
    await until('the end of its processes', () => !isAlive(`^${marker}`))

    const result = await json('resume', id)
    expect(result).toMatchObject({ code: 0, verified: true, response: 'Finished.' })
    expect(result.toolCalls[0].output).toContain('outcome is unknown')
    expect(await read('ran')).toBe('once\n')
    const { opened, prompts } = await logOf(id)
    expect(opened).toEqual(['new', 'load'])
    expect(prompts[1]).toMatch(/^You were stopped[^]*echo once >> ran/)
    expect(await json('rewind', id, '--to', '0')).toMatchObject({ code: 0 })
    expect([has('ran'), has('done')]).toEqual([false, false])
  },
)

for (const point of ['executor.opened', 'reply.stored', 'call.marked', 'call.stored', 'reply.stored 2']) {
  sandboxed(`a SIGKILL at ${point} loses and repeats nothing`, async () => {
    const { id, start, json, read } = await cli()
    const work = [{ run: 'test -f ran || echo once >> ran' }, 'Finished.']
    const executor = scriptedAgent([work, work])
    const killing = { KILL_AT: point, NODE_OPTIONS: `--import ${KILLER}` }
    const args = ['execute', 'The task', '--id', id, '--executor', executor, '--check', 'test -f ran']
    const { child, ended } = start(args, killing)
    await ended
    expect(child.signalCode).toBe('SIGKILL')

    expect(await json('resume', id)).toMatchObject({ code: 0, verified: true, response: 'Finished.' })
    expect(await read('ran')).toBe('once\n')
    const { prompts } = await logOf(id)
    expect(prompts[0]).toContain('The task')
    expect(prompts).toHaveLength(['executor.opened', 'reply.stored 2'].includes(point) ? 1 : 2)
    expect((await json('diff', id)).files).toMatchObject([{ path: 'ran' }])
  })
}

sandboxed('an approval that is given after the command has left holds once for the same call', async () => {
  const { id, json, read } = await cli()
  const call = { run: 'echo x >> ran' }
  const executor = scriptedAgent([[call], [call, call, 'Finished.']])
  const first = await json('execute', 'Work', '--id', id, '--executor', executor, '--approve-tools', 'shell')
  expect(first.status).toBe('needs_input')
  await json('answer', id, 'Approve')
  const second = await json('resume', id)
  expect(second.status).toBe('needs_input')
  expect(await read('ran')).toBe('x\n')
  expect((await logOf(id)).prompts[1]).toContain('They approved it')
  await json('cancel', id)
})
