import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openCtx } from '../../dist/adapters/project/ctx.js'
import { cannotFail } from '../../dist/domain/checks/cannot-fail.js'
import { checkCommandOf } from '../../dist/domain/project/files/brief.js'
import { Hive, Workspace, type RunEvent } from '../../dist/index.js'

const FILES = {
  'package.json': '{ "name": "greeter", "type": "module", "scripts": { "test": "node --test" } }\n',
  'greet.js': 'export const greet = (name) => `Hello, ${name}`\n',
}
const GOAL =
  "Add a function farewell(name) to greet.js that returns 'Goodbye, NAME', and add shout.js with a function shout(text) that returns the text in upper case."

const tell = (line: string) => process.stderr.write(`${line}\n`)

function onEvent(event: RunEvent) {
  if (event.type === 'phase') tell(`== ${event.phase}`)
  if (event.type === 'model_end' && event.text) tell(`${event.agent}: ${event.text}`)
  if (event.type === 'tool_start') tell(`> ${event.summary}`)
  if (event.type === 'tool_end') tell(`  ${event.isError ? 'failed' : 'ok'} ${event.excerpt}`)
  if (event.type === 'notice' || event.type === 'retry') tell(`! ${event.message}`)
}

const root = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-live-')))
afterAll(() => rmSync(root, { recursive: true, force: true }))

test('a real model gives a valid plan, with checks that can fail', async () => {
  const workspace = new Workspace({ root })
  for (const [name, text] of Object.entries(FILES)) workspace.write(name, text)
  const hive = new Hive({ maxIterations: 8 })
  let reviewed: string | undefined

  const result = await hive.planProject(GOAL, {
    workspace,
    onEvent,
    onQuestion({ questions }) {
      tell(`? ${JSON.stringify(questions)}`)
      return 'Do what is simplest.'
    },
    onPlan({ text }) {
      tell(`Approving this plan:\n${text}`)
      reviewed = text
      return { decision: 'approve' }
    },
  })

  const cause = result.error ?? result.interrupted?.message
  tell(`${result.status}: ${cause ?? result.response}\n${JSON.stringify(result.usage)}`)
  expect(result.usage.outputTokens).toBeGreaterThan(0)
  expect(workspace.read('greet.js')).toBe(FILES['greet.js'])

  if (result.status === 'interrupted') await hive.cancel(result.runId)
  expect(result.status).toBe('complete')

  const ctx = openCtx(root)
  const plan = await ctx.readPlan()
  expect(plan.errors).toEqual([])
  expect(plan.ready).not.toEqual([])
  expect(reviewed).toContain((await ctx.readPlanText()).trim())
  const briefs = await Promise.all(plan.sessions.map(({ key }) => ctx.readBrief(key)))
  for (const brief of briefs) expect(brief).toContain('## Objective')
  const checks = briefs.flatMap((brief) => checkCommandOf(brief) ?? [])
  expect(checks).not.toEqual([])
  expect(checks.filter(cannotFail)).toEqual([])
  expect(await ctx.readState()).toMatchObject({ mode: 'idle', lastAction: `created plan for ${GOAL}` })
})
