// Who does the work, and what is said of it. The outside agents and the model are scripted test doubles.
import { cli, writePlan } from '../support/cli.js'
import { harness } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { projectIn } from '../support/project.js'
import { scriptedAgent } from '../support/scripted-agent.js'

const { newHive, scenario, env } = await harness()
const sandboxed = needs('bwrap').concurrent
const NO_MODEL = { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined }
const brief = (name: string) => `.ctx/sessions/phase-1/${name}/brief.md`
const REFUSES = [{ response: { stopReason: 'refusal' } }]

sandboxed('a project needs no model, and keeps the executors that its briefs first named', async () => {
  const { id, at, root, read, write, edit } = projectIn(scenario, { a: {}, b: { needs: 'a' } })
  const [first, second, third] = [
    scriptedAgent([REFUSES]),
    scriptedAgent([[{ run: 'echo second > b.txt' }, 'Done.']]),
    scriptedAgent([[{ run: 'echo third > a.txt' }, 'Done.']]),
  ]
  write(brief('b'), `Executor: ${second}\n`)
  const hive = newHive({ env: { ...env, ...NO_MODEL } })
  const parked = await hive.runProject({ ...at, executor: [first, second] })
  expect(parked).toMatchObject({ status: 'interrupted', executor: first, otherExecutors: [second] })

  edit(brief('b'), second, first)
  await expect(hive.resume(id, { executor: third })).rejects.toThrow('Keep it among the executors')
  await expect(hive.resume(id, { executor: ['waggle', second] })).rejects.toThrow('cannot take it over')
  const bounded = newHive({ roots: [root], executor: [third, second] })
  const result = await bounded.resume(id, { executor: [third, second] })
  expect([result.status, result.model, result.usage.reported]).toEqual(['complete', undefined, true])
  expect([read('a.txt'), read('b.txt')]).toEqual(['third\n', 'second\n'])
})

sandboxed("a brief's executor is held to the ceiling, even once the settings lack it", async () => {
  const { id, at, root, write, has } = projectIn(scenario, { a: {} })
  const [named, given] = [scriptedAgent([REFUSES, [{ run: 'touch a.txt' }, 'Done.']]), scriptedAgent([])]
  write(brief('a'), `Executor: ${named}\n`)
  await newHive().runProject({ ...at, executor: named })
  const bounded = newHive({ roots: [root], executor: given })
  const { interrupted } = await bounded.resume(id, { executor: given })
  expect([interrupted.reason, has('a.txt')]).toEqual(['forbidden', false])
  await bounded.cancel(id)
})

sandboxed('an approval may name the executor, and its follow-up needs no model', async () => {
  const user = await cli([writePlan('Write a.txt.'), 'Planned.'])
  const executor = scriptedAgent([[{ run: 'echo a >> a.txt' }, 'Written.']])
  await user.waggle('run', 'Go', '--id', user.id)
  const approved = await user.waggle('approve', user.id, '--resume', '--executor', executor)
  expect(approved.stdout).toContain("from 2 model calls of Waggle's and whatever the executor reported")
  expect(approved.stdout).toMatch(/Executor +acp:node/)

  const { stdout } = await user.start(['continue', user.id, 'Again'], NO_MODEL).ended
  expect(stdout).toContain('complete (usage not reported)')
  expect((await user.waggle('show')).stdout).not.toMatch(/model/i)
  expect([await user.read('a.txt'), user.model.requests.length]).toEqual(['a\na\n', 2])
})
