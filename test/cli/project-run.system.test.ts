// Projects from end to end, with real files, git and checks. The model is scripted.
import { execFile } from 'node:child_process'
import { mkdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { cli, shell, until } from '../support/cli.js'
import { sessionIn } from '../support/sessions.js'

const exec = promisify(execFile)

const proposal = (sessions: object[]) =>
  JSON.stringify({ overview: 'A scripted plan.', phases: [{ name: 'Build', sessions }] })

async function writeAll({ root, write }, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true })
    await write(path, text)
  }
}

const MODULES = {
  sum: { needs: [], body: 'list.reduce((a, b) => a + b, 0)', gives: 12 },
  mean: { needs: ['sum'], body: 'sum(list) / list.length', gives: 4 },
  squares: { needs: ['sum'], body: 'sum(list.map((n) => n * n))', gives: 56 },
  count: { needs: ['sum'], body: 'sum(list.map(() => 1))', gives: 3 },
  spread: {
    needs: ['mean', 'squares', 'count'],
    body: 'squares(list) - count(list) * mean(list) ** 2',
    gives: 8,
  },
}

/** It appends, so a command that ran twice would leave a module that does not load. */
function writeModule(name: string, body: string) {
  const imports = MODULES[name].needs.map((need) => `import ${need} from './${need}.js'\n`).join('')
  return `cat >> ${name}.js <<'END'\n${imports}export default (list) => ${body}\nEND`
}

test.concurrent('a diamond is planned, repaired, killed and resumed, and nothing is done twice', async () => {
  let isKilled = false
  const place = await cli((request) => {
    const name = sessionIn(request)
    if (!name)
      return proposal(
        Object.entries(MODULES).map(([name, { needs }]) => ({
          name,
          objective: `Write ${name}.js`,
          depends_on: needs,
          verify: `npm test -- ${name}`,
        })),
      )
    if (request.turn === 0)
      return shell(writeModule(name, name === 'mean' ? 'sum(list) / 2' : MODULES[name].body))
    if (request.turn !== 2) return 'All tests pass.'
    return isKilled ? shell(`sed -i 's|/ 2|/ list.length|' mean.js`) : { stall: true }
  })
  const { id, root, start, json, waggle, read, has, model } = place
  const gives = Object.fromEntries(Object.entries(MODULES).map(([name, { gives }]) => [name, gives]))
  await writeAll(place, {
    'package.json': JSON.stringify({ type: 'module', scripts: { test: 'node test.js' } }),
    'test.js': `import assert from 'node:assert'
for (const [name, expected] of Object.entries(${JSON.stringify(gives)}))
  if (name === (process.argv[2] ?? name)) assert.strictEqual((await import('./' + name + '.js')).default([2, 4, 6]), expected)
`,
  })
  const sh = async (command: string) => (await exec('sh', ['-c', command], { cwd: root })).stdout
  await sh('git init -q && git config user.name Test && git config user.email test@example.com')
  await sh('git add . && git commit -qm Start && echo mine > notes.txt')

  const planned = await json('project', 'plan', 'Add statistics', '--yes')
  expect(planned).toMatchObject({ code: 0, next: 'waggle project next' })

  const { child, ended } = start(['project', 'run', '--commit', '--id', id])
  await until('the repair, with its siblings merged', async () => {
    const isRepairing = model.requests.some((request) => sessionIn(request) === 'mean' && request.turn === 2)
    return isRepairing && (await read('.ctx/plan.md')).includes('Completed: 3')
  })
  child.kill('SIGKILL')
  await ended
  isKilled = true
  expect([has('mean.js'), has('spread.js')]).toEqual([false, false])

  const resumed = await json('project', 'resume')

  expect(resumed).toMatchObject({ code: 0, runId: id, project: { counts: { completed: 5, remaining: 0 } } })
  expect(resumed.project.sessions.map(({ verified }) => verified)).toEqual(Array(5).fill(true))
  const requestsOf = (name: string) => model.requests.filter((request) => sessionIn(request) === name)
  const turns = Object.keys(MODULES).map((name) => requestsOf(name).map(({ turn }) => turn))
  // Only the call that the kill cut short is made again.
  expect(turns).toEqual([
    [0, 1],
    [0, 1, 2, 2, 3],
    [0, 1],
    [0, 1],
    [0, 1],
  ])
  expect(requestsOf('mean')[2].last).toContain('6 !== 4')
  const [, commits, changes, status, shown] = await Promise.all([
    sh('npm test'),
    sh('git rev-list --count HEAD'),
    sh('git status --short'),
    json('project', 'status'),
    waggle('show', id),
  ])
  expect(commits).toBe('6\n')
  expect(changes).toBe('?? .ctx/\n?? notes.txt\n')
  expect(status).toMatchObject({ status: 'completed', unverified: [], warnings: [], state: { mode: 'idle' } })
  expect(shown.stdout).toContain('| 1 | spread | completed | mean, squares, count |')
})

test.concurrent(
  'a pause and a cancel leave a session partial, and a failing check leaves it blocked',
  async () => {
    let stalls = true
    const place = await cli(() => (stalls ? { stall: true } : 'It works.'))
    const { id, start, json, waggle, read, model } = place
    await writeAll(place, {
      '.ctx/plan.md':
        '### Phase 1: All\n| Session | Status | Depends On |\n|-|-|-|\n| only | pending | none |\n',
      '.ctx/sessions/phase-1/only/brief.md': '## Verify\n```sh\nfalse\n```\n',
    })
    const rowSays = async (status: string) => (await read('.ctx/plan.md')).includes(`| only | ${status} |`)

    const first = start(['project', 'next', '--id', id])
    await until('the first request', () => model.requests.length === 1)
    first.child.kill('SIGINT')
    expect(await first.ended).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`waggle resume ${id}`),
    })
    expect(await rowSays('partial')).toBe(true)
    expect((await waggle('show', id)).stdout).toMatch(/\| only \| partial \|[^]*phase-1\/only partial/)

    const second = start(['resume', '--json'])
    await until('the row to be in progress again', () => rowSays('in_progress'))
    expect(await waggle('project', 'abandon')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('still live'),
    })
    await waggle('cancel', id)
    expect(JSON.parse((await second.ended).stdout).project).toMatchObject({
      table: expect.stringContaining('| only | partial |'),
      sessions: [{ status: 'partial' }],
    })
    expect(await rowSays('partial')).toBe(true)
    expect(await read('.ctx/state.md')).toMatch(/Mode\s+idle/)

    stalls = false
    expect(await json('project', 'run')).toMatchObject({ code: 1, next: 'waggle project recover only' })
    expect(await rowSays('blocked')).toBe(true)
  },
)

test.concurrent('examples/project.js plans and runs, and then `run` needs no model', async () => {
  const { root, env, read, start } = await cli((request) => {
    if (!sessionIn(request))
      return proposal([{ name: 'greet', objective: 'Greet', verify: 'grep Hello hello' }])
    return request.turn === 0 ? shell('echo Hello > hello') : 'Done.'
  })

  const example = exec(process.execPath, ['examples/project.js', root, 'Add a greeting'], { env })
  example.child.stdin?.end('y\n')

  expect((await example).stdout).toMatch(/grep Hello hello[^]*phase-1\/greet: completed\ncomplete: 1 of 1 /)
  expect(await read('hello')).toBe('Hello\n')
  const again = await start(['project', 'run'], { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined }).ended
  expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining('1 of 1 session completed') })
})
