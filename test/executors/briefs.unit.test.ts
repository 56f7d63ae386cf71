import { executorOf, withExecutor } from '../../src/domain/project/files/brief-executor.js'
import { BUILT_IN_TEMPLATES } from '../../src/domain/project/files/templates.js'
import { amendBrief, remedyOf, remedyProblems } from '../../src/domain/project/recovery/index.js'
import { runUsageText, spendText, usageText } from '../../src/domain/run/describe.js'
import { totalUsage } from '../../src/domain/run/usage.js'

test.each([
  ['## Executor\n\nopencode\n', 'opencode'],
  ['### EXECUTOR\r\n<!-- who -->\r\n- `Gemini`\r\n', 'gemini'],
  ['## Executor\n```sh\nacp:./My_Agent --flag *\n```\n', 'acp:./My_Agent --flag *'],
  ['Executor: opencode', 'opencode'],
  ['**Executor:** gemini', 'gemini'],
  ['- **executor**: `ACP:node Agent.js` (ours)', 'acp:node Agent.js'],
  ['## Executor: Gemini, since it is cheap', 'gemini'],
  ['Executor: gemini\n\n## Executor\nwaggle', 'waggle'],
  ['Executor: Claude Code', 'Claude Code'],
  ['## Executor\nUse gemini for this', 'Use gemini for this'],
  ['```\nExecutor: gemini\n```', undefined],
  ['<!--\nExecutor: gemini\n-->', undefined],
  ['Executor: the class that runs our queued jobs', undefined],
  ['The executor: gemini', undefined],
  ['## Executor\n{who runs it}\n\n## Notes\ngemini', undefined],
  ['Executor: default', undefined],
  ['Executor:', undefined],
])('a brief with %j names %s', (text, name) => {
  const brief = `# Session: a\n\n${text}`
  expect(executorOf(brief)).toBe(name)
  for (const other of ['opencode', 'acp:run `which agent` # _x_'])
    expect(executorOf(withExecutor(brief, other))).toBe(other)
})

test('a recovery keeps the executor of the brief that it amends or splits', () => {
  const brief = '# a\n\n## Objective\nBuild it.\nExecutor: gemini\n'
  const evidence = { key: 'phase-1/a', planText: '', brief, report: '', templates: BUILT_IN_TEMPLATES }
  const amend = (section: string, text: string) =>
    remedyOf({ diagnosis: 'Vague.', action: 'amend', amendments: [{ section, text }] }, evidence)
  expect(executorOf(amendBrief(brief, amend('Objective', 'Build less.')))).toBe('gemini')
  expect(remedyProblems(amend('Executor', 'opencode'), evidence)).toEqual([
    expect.stringContaining('Only the user'),
  ])
  const parts = ['x', 'y'].map((name) => ({ name, objective: name }))
  const split = remedyOf({ diagnosis: 'Large.', action: 'split', parts }, evidence)
  expect(split.parts.map((part) => executorOf(part.brief))).toEqual(['gemini', 'gemini'])
})

test('usage that an outside agent reports is said to be so, and a missing figure is no zero', () => {
  const silent = { ...totalUsage([]), cost: null, reported: true as const }
  const told = { ...silent, inputTokens: 12_000, outputTokens: 400, cost: 0.25 }
  const own = { ...totalUsage([]), modelCalls: 2, inputTokens: 100, cost: 0.25 }
  expect([silent, told, { ...told, cost: null }].map(usageText)).toEqual([
    'usage not reported',
    '12,400 tokens and $0.25, as reported by the executor',
    '12,400 tokens, as reported by the executor',
  ])
  expect(spendText(totalUsage([told, own]))).toBe(
    "12,500 tokens and $0.50, from 2 model calls of Waggle's and whatever the executor reported",
  )
  expect(runUsageText({ executor: 'gemini', usage: totalUsage([]) })).toBe('usage not reported')
  expect(totalUsage([own, own])).not.toHaveProperty('reported')
})
