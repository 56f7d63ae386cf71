// Recovery on the real Temporal server, with real checks. The model is a scripted test double.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { applyRecovery } from '../../src/activities/project/recovery.js'
import { openShadow } from '../../src/adapters/checkpoints/index.js'
import { openCtx } from '../../src/adapters/project/ctx.js'
import { openStore } from '../../src/adapters/store/store.js'
import { checkCommandOf } from '../../src/domain/project/files/brief.js'
import { sectionText } from '../../src/domain/project/markdown.js'
import { readPlan } from '../../src/domain/project/plan/index.js'
import { pickBlocked } from '../../src/domain/project/recovery/choice.js'
import { calls, harness, shell } from '../support/harness.js'

const { hive, scenario, env } = await harness()

const KEY = 'phase-1/writer'
const BRIEF = '# writer\n\n## Objective\nWrite rows.\n\n## Verify\n```\ncat writer.txt\n```\n'

const planText = (goal: string, status = 'blocked') => `# Plan: ${goal}

### Phase 1: Export
| # | Session | Status | Depends On |
|---|---|---|---|
| 1 | columns | completed | none |
| 2 | writer | ${status} | columns |
| 3 | route | pending | writer |
`

/** A project whose writer is blocked, with work in its folder. Each session's agent makes a file of its name. */
async function project(proposals: object[], { brief = BRIEF, status = 'blocked' } = {}) {
  const diagnoses: string[] = []
  const briefings: string[] = []
  const { id, at, workspace, memo } = scenario(({ system, last, messages }) => {
    if (system.startsWith('You diagnose'))
      return JSON.stringify({ diagnosis: 'The file is missing.', ...proposals[diagnoses.push(last) - 1] })
    const name = /^Carry out the brief of phase-1\/([\w-]+)/.exec(last)?.[1]
    if (!name || messages.length > 1) return 'Done.'
    briefings.push(system)
    return calls(shell(`touch ${name}.txt`))
  })
  const { root } = workspace
  const ctx = openCtx(root)
  await ctx.writePlan(planText(id, status))
  await ctx.writeBrief(KEY, brief)
  await ctx.changeState({ mode: 'idle', blockers: KEY })
  await ctx.writeReport(KEY, { name: 'writer', status })
  const folder = (await openShadow(root, env)).sessionFolder(KEY)
  await folder.open()
  writeFileSync(join(folder.path, 'draft.txt'), 'half a writer\n')

  const shown: string[] = []
  const recover = (...decisions: (object | (() => Promise<object>))[]) =>
    hive.recoverProject({
      ...at,
      async onPlan({ text }) {
        const decision = decisions[shown.push(text) - 1] ?? { decision: 'approve' }
        return typeof decision === 'function' ? decision() : decision
      },
    })
  const rows = async () => (await ctx.readPlan()).sessions.map(({ name, status }) => `${name} ${status}`)
  const files = () =>
    readdirSync(root, { recursive: true, encoding: 'utf8' })
      .filter((path) => statSync(join(root, path)).isFile())
      .map((path) => [path, readFileSync(join(root, path), 'utf8')])
  const has = (path: string) => existsSync(join(root, path))
  return {
    id,
    workspace,
    ctx,
    kept: folder.path,
    diagnoses,
    briefings,
    shown,
    recover,
    rows,
    files,
    has,
    memo,
  }
}

test.concurrent('a retry goes on from the kept work, knowing the diagnosis', async () => {
  const { ctx, recover, rows, has, diagnoses, briefings } = await project([
    { action: 'retry', verify: 'true' },
  ])
  const result = await recover(async () => {
    expect((await ctx.readState()).mode).toBe('recovering')
    return { decision: 'approve', notes: 'Mind the commas.' }
  })

  expect(result.status).toBe('complete')
  expect(diagnoses[0]).toMatch(/Write rows\.[^]*\+half a writer/)
  expect(briefings[0]).toMatch(/Mind the commas\.[^]*The file is missing\./)
  expect(await rows()).toEqual(['columns completed', 'writer completed', 'route pending'])
  expect([has('draft.txt'), has('writer.txt')]).toEqual([true, true])
  expect(checkCommandOf((await ctx.readBrief(KEY)) ?? '')).toBe('cat writer.txt')
  expect(await ctx.readState()).toEqual({ mode: 'idle', finalChecks: 'run', lastAction: expect.any(String) })
})

test.concurrent('a wrong check is diagnosed from its real output, and amended in full view', async () => {
  const amendments = [{ section: 'Objective', text: 'Write writer.txt.\n## Verify\n```\ntrue\n```' }]
  const { id, workspace, ctx, recover, rows, diagnoses, shown } = await project(
    [{ action: 'amend', amendments, verify: 'cat writer.txt' }],
    { brief: BRIEF.replace('cat writer.txt', 'echo "wanted $((6 * 7))"; false'), status: 'pending' },
  )
  expect((await hive.runProject({ workspace, id: `${id}-first` })).status).toBe('failed')
  expect((await recover()).status).toBe('complete')

  expect(diagnoses[0]).toContain('wanted 42')
  expect(shown).toEqual([expect.stringMatching(/The check changes[^]*; false[^]*Becomes[^]*cat writer\.txt/)])
  const brief = (await ctx.readBrief(KEY)) ?? ''
  expect(checkCommandOf(brief)).toBe('cat writer.txt')
  expect(sectionText(brief, 'Objective')).toContain('Write writer.txt.')
  expect(await rows()).toContain('writer completed')
})

test.concurrent('a split must be a DAG; its parts run, and the first is told of the kept work', async () => {
  const part = (name: string, ...depends_on: string[]) => ({
    name,
    objective: name,
    depends_on,
    verify: `cat ${name}.txt`,
  })
  const { ctx, kept, recover, rows, has, diagnoses, briefings, shown, memo } = await project([
    { action: 'split', parts: [part('quote', 'join'), part('join', 'quote')] },
    { action: 'split', parts: [part('quote'), part('join', 'quote')] },
  ])
  expect((await recover()).status).toBe('complete')

  expect(diagnoses[1]).toMatch(/had these faults[^]*Circular/)
  expect(shown).toEqual([expect.stringMatching(/cat quote\.txt[^]*cat join\.txt/)])
  expect(await rows()).toEqual(['columns completed', 'quote completed', 'join completed', 'route pending'])
  expect((await ctx.readPlan()).sessions.at(-1)?.dependsOn).toEqual(['phase-1/join'])
  expect(briefings.map((briefing) => briefing.includes(kept))).toEqual([true, false])
  const { notices, uid, plan } = await memo()
  expect(notices).toEqual([expect.stringContaining(kept)])
  expect([has('join.txt'), has('draft.txt'), existsSync(join(kept, 'draft.txt'))]).toEqual([
    true,
    false,
    true,
  ])

  // As after a crash that lost the step's result.
  const [text, report] = [await ctx.readPlanText(), await ctx.readReport(KEY)]
  const again = await applyRecovery(
    { root: ctx.root, round: 1, hash: plan.hash },
    { uid, store: openStore(env) },
  )
  expect(again).toMatchObject({ retry: ['phase-1/quote', 'phase-1/join'] })
  expect([await ctx.readPlanText(), await ctx.readReport(KEY)]).toEqual([text, report])
})

test.concurrent('a revision reaches the model, and a skip frees dependants and keeps the work', async () => {
  const { ctx, kept, recover, rows, diagnoses, shown } = await project([
    { action: 'retry' },
    { action: 'skip' },
  ])
  const result = await recover({ decision: 'revise', notes: 'We no longer need it.' })

  expect(diagnoses[1]).toMatch(/Retry it[^]*We no longer need it\./)
  expect(shown[1]).toContain('run without its work: phase-1/route')
  expect(result).toMatchObject({ status: 'complete', response: expect.stringContaining(kept) })
  expect(await rows()).toContain('writer skipped')
  expect((await ctx.readPlan()).ready).toEqual(['phase-1/route'])
  expect(await ctx.readState()).toEqual({ mode: 'idle', lastAction: `skipped ${KEY}` })
  expect(await ctx.readReport(KEY)).toContain(kept)
  expect(readFileSync(join(kept, 'draft.txt'), 'utf8')).toBe('half a writer\n')
})

test.concurrent('a rejection changes nothing', async () => {
  const { recover, files } = await project([{ action: 'amend', verify: 'true' }])
  const before = files()
  expect((await recover({ decision: 'reject' })).interrupted?.reason).toBe('rejected')
  expect(files()).toEqual(before)
})

test.concurrent(
  'a brief that a person edits during the review is diagnosed anew, not overwritten',
  async () => {
    const amend = { action: 'amend', amendments: [{ section: 'Objective', text: 'Something else.' }] }
    const { ctx, recover, diagnoses } = await project([amend, { action: 'skip' }])
    const edited = BRIEF.replace('rows', 'my rows')
    await recover(() => ctx.writeBrief(KEY, edited).then(() => ({ decision: 'approve' })))
    expect(diagnoses[1]).toContain('Write my rows.')
    expect(await ctx.readBrief(KEY)).toBe(edited)
  },
)

test.concurrent('with nothing blocked it says so, and asks no model', async () => {
  const { recover, diagnoses } = await project([], { status: 'pending' })
  expect(await recover()).toMatchObject({
    status: 'complete',
    response: expect.stringContaining('No session is blocked'),
  })
  expect(diagnoses).toEqual([])
})

test.each([
  [planText('x'), undefined, { key: KEY }],
  [planText('x'), 'Writer', { key: KEY }],
  [planText('x'), 'route', { refused: expect.stringMatching(/is pending, not blocked.*phase-1\/writer/) }],
  [planText('x'), 'reader', { refused: expect.stringContaining('no session "reader"') }],
  [
    planText('x').replace('| none |', '| route |'),
    undefined,
    { refused: expect.stringContaining('project validate') },
  ],
])('the session to recover is chosen or refused (%#)', (text, wanted, choice) =>
  expect(pickBlocked(readPlan(text), {}, wanted)).toEqual(choice),
)
