import { call, calls, delegate, harness, resultsIn, shell, writePlan } from '../support/harness.js'

const { hive, newHive, scenario } = await harness()

const write = (path: string) => call('__write__', { path, content: 'new\n' })

test.concurrent('its changes are approved, diffed and rewound like its parent’s', async () => {
  const stamp = {
    name: 'stamp',
    description: 'Stamps',
    parameters: {},
    needsApproval: true,
    execute: () => 'Stamped',
  }
  const { id, at, workspace, requests } = scenario([
    calls(delegate('general', 'Change things')),
    calls(write('a'), write('denied'), shell('echo new > b'), call('stamp'), delegate('general', 'More')),
    'Changed.',
    'Done.',
  ])
  workspace.write('a', 'old\n')
  const asked = []
  await newHive({ approveTools: ['write'], tools: [stamp] }).run('Go', {
    ...at,
    onQuestion: ({ agent, questions: [{ approves, question }] }) => {
      asked.push(`${agent} ${approves}`)
      return question.includes('denied') ? 'No' : 'Approve'
    },
  })
  expect(asked).toEqual(['__write__', '__write__', 'stamp'].map((tool) => `main/general-1 ${tool}`))
  expect(resultsIn(requests[2]).slice(3)).toEqual([
    'Stamped',
    expect.stringContaining('no tool __sub_agent__'),
  ])
  expect((await hive.diff(id)).files).toEqual([
    { path: 'a', change: 'modified' },
    { path: 'b', change: 'added' },
  ])
  await hive.rewind(id, { to: 0 })
  expect(workspace.list()).toEqual(['a'])
  expect(workspace.read('a')).toBe('old\n')
})

test.concurrent('plan mode neither offers nor starts it', async () => {
  const { at, requests } = scenario([calls(delegate('general', 'Write'), writePlan('Plan')), 'Planned.'])
  await hive.run('Go', { ...at, mode: 'plan' })
  expect(requests[0].body).not.toContain('general')
  expect(resultsIn(requests[1])[0]).toContain('plan mode is read-only')
})

test.concurrent("a user's agent of the same name takes its place", async () => {
  const { at, requests } = scenario([calls(delegate('general', 'March')), 'Marched.', 'Done.'])
  const agents = [{ name: 'general', description: 'Leads the army', systemPrompt: 'You command.' }]
  await newHive({ agents }).run('Go', at)
  expect(requests[0].body.match(/- general: [\w ]+/g)).toEqual(['- general: Leads the army'])
  expect(requests[1].system).toMatch(/^You command\./)
})
