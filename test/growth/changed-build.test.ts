// A second installation of Waggle, whose workflows differ from this one's. The model is a scripted test double.
import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { ask, calls, harness, nodeImport, shell, until, writePlan } from '../support/harness.js'
import { projectIn, sh, writes } from '../support/project.js'
import { sessionIn } from '../support/sessions.js'
import { approve, executionsOf, stillOpen, writeProject } from './support.js'

const { hive, scenario, client, env } = await harness()

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-changed-')))
afterAll(() => rmSync(folder, { recursive: true, force: true }))
for (const name of ['dist', 'package.json', 'scripts/bundle-workflows.js'])
  cpSync(builtFile(`../${name}`), join(folder, name), { recursive: true })
symlinkSync(builtFile('../node_modules'), join(folder, 'node_modules'))

function change(file: string, from: RegExp, to: string) {
  const path = join(folder, 'dist/workflows', file)
  const text = readFileSync(path, 'utf8')
  expect(text).toMatch(from)
  writeFileSync(path, text.replace(from, to))
}
const newStep = (id: string) => `if (patched('${id}')) await run.onHost('${id}').readPlan({ root });\n$&`
change('plan-and-execute.js', /if \(!carried && !turn/, newStep('before-planning'))
change('plan-and-execute.js', /const \{ plan, setAside \}/, newStep('after-approval'))
// Its projects take the steps of release 0.1.0.
change('project/running.js', /patched\('merge-queue'\)/, 'false')
// Thousands of signals would take too long.
change('run/root-run.js', /MAX_SIGNALS = 9000/, 'MAX_SIGNALS = 20')
execFileSync(process.execPath, [join(folder, 'scripts/bundle-workflows.js')])
const upgraded = new (await nodeImport(join(folder, 'dist/index.js'))).Hive({ env })

async function newStepsOf(id: string) {
  const [{ events }] = await executionsOf(client, id)
  const summaries = events.map(({ userMetadata }) =>
    Buffer.from(userMetadata?.summary?.data ?? []).toString(),
  )
  return summaries.flatMap((summary) => /before-planning|after-approval/.exec(summary) ?? [])
}

const planned = () =>
  scenario([calls(writePlan('Log it')), 'Planned.', calls(shell('echo ran >> log')), 'Done.'])

test.concurrent(
  'a run that waits for approval during an upgrade replays, and finishes as the new code says',
  async () => {
    const [old, fresh] = [planned(), planned()]
    expect(await hive.planAndExecute('Go', old.at)).toMatchObject({ status: 'needs_input' })
    await upgraded.review(old.id, approve())
    const results = await Promise.all([
      upgraded.resume(old.id),
      upgraded.planAndExecute('Go', { ...fresh.at, onPlan: approve }),
    ])

    expect(results.map(({ response }) => response)).toEqual(['Done.', 'Done.'])
    expect([old.requests.length, old.workspace.read('log')]).toEqual([4, 'ran\n'])
    expect(await newStepsOf(old.id)).toEqual(['after-approval'])
    expect(await newStepsOf(fresh.id)).toEqual(['before-planning', 'after-approval'])
  },
)

test.concurrent(
  'a project whose history fills while a session waits is stopped with the cause, and goes on',
  async () => {
    const { id, at, workspace, handle } = scenario((request) =>
      workspace.has('second')
        ? 'Done.'
        : [calls(shell(`touch ${sessionIn(request)}`)), calls(ask('Ready?'))][request.turn],
    )
    writeProject(workspace, ['a'], id)
    await upgraded.runProject(at)
    await Promise.all(Array.from({ length: 21 }, () => handle.signal('askUser', { answer: 7 })))
    expect(await upgraded.resume(id)).toMatchObject({
      status: 'interrupted',
      interrupted: { reason: 'history_full' },
      questions: [],
    })
    await until(async () => (await stillOpen(client, id)).length === 0)

    workspace.write('second', '')
    expect(await upgraded.runProject(at)).toMatchObject({
      status: 'complete',
      project: { counts: { completed: 1 } },
    })
  },
)

test.concurrent(
  'a project that began with no merge queue is finished, and gets its final checks',
  async () => {
    const p = projectIn(scenario, {
      a: writes('a'),
      b: writes('b', {
        needs: 'a',
        turns: [calls(ask('Go on?')), sh('rm a.txt'), 'Done.', sh('touch b.txt'), 'Done.', sh('touch a.txt')],
      }),
    })
    expect(await upgraded.runProject(p.at)).toMatchObject({ status: 'needs_input' })
    await hive.answer(p.id, 'Yes')

    expect((await hive.resume(p.id)).response).toContain('Verified: a, b.')
    expect([p.has('a.txt'), p.has('b.txt'), p.requests.length]).toEqual([true, true, 9])
  },
)

test.concurrent('a run with a newer memo is refused by a client', async () => {
  const { id } = scenario([])
  const handle = await client.workflow.start('agentRun', {
    workflowId: id,
    taskQueue: id,
    args: [{ task: 'Go' }],
    memo: { format: 2 },
  })
  await expect(hive.resume(id)).rejects.toThrow('made by a newer Waggle')
  await handle.terminate()
})
