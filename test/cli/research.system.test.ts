import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { cp, mkdir, readdir, readFile, symlink } from 'node:fs/promises'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { Hive, Workspace } from '../../dist/index.js'
import { cli } from '../support/cli.js'
import { needs } from '../support/programs.js'

const withOpenssl = needs('openssl').concurrent

const PROJECT = fileURLToPath(new URL('../..', import.meta.url))
const NO_MODEL = { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined }
const FERRY = 'How long does the ferry crossing take?'

const run = promisify(execFile)

/** A folder with two documents, and no model. */
async function desk() {
  const made = await cli([], NO_MODEL)
  await mkdir(join(made.root, 'notes'))
  await made.write('notes/ferry.md', '# Ferry\n\nThe ferry crossing takes 35 minutes in calm weather.\n')
  await made.write('bakery.md', '# Bakery\n\nThe bakery sells rye bread and cinnamon buns.\n')
  const quotes = async (dir) =>
    JSON.parse(await made.read(`${dir}/output/findings.json`))
      .map(({ quote }) => quote)
      .join('\n')
  return { ...made, quotes }
}

test.concurrent(
  'the README’s first command prints findings and where the report is, with no key',
  async () => {
    const { root, env, read } = await desk()
    await cp(join(PROJECT, 'docs'), join(root, 'docs'), { recursive: true })
    await symlink(join(PROJECT, 'dist'), join(root, 'dist'))
    const [, command, shown] = /```sh\nnpm install && (.*)\n```\s+```text\n([^]*?)\n```/.exec(
      await readFile(join(PROJECT, 'README.md'), 'utf8'),
    )

    const { stdout, stderr } = await run('sh', ['-c', command], { cwd: root, env })

    const [folder] = await readdir(join(root, 'research'))
    expect(stdout).toContain(join(root, 'research', folder, 'output/report.md'))
    expect(stdout).toMatch(/extractive/)
    for (const part of shown.split(/[\n…]/)) expect(stdout).toContain(part)
    expect(stdout).toMatch(/file system refuses the writes[^]*retries run out, the run parks/)
    expect(stdout).toMatch(/Matched +2 of 2 questions, 100%/)
    expect(stderr).toMatch(/round 1 of at most 2[^]*✓ \w1 /)
    expect(await read(`research/${folder}/output/report.md`)).toMatch(/retries run out, the run parks/)
  },
)

test.concurrent('the example researches, continues, and exits by itself', async () => {
  const { root, env, has, quotes } = await desk()
  const { stdout } = await run(process.execPath, [join(PROJECT, 'examples/research.js'), 'out'], {
    cwd: root,
    env,
  })
  expect(stdout.match(/% covered: .*report\.md/g)).toHaveLength(2)
  expect(has('out/output/report-1.md')).toBe(true)
  expect(await quotes('out')).toMatch(/does not protect[^]*hash chain/i)
})

test.concurrent(
  '--continue carries out a plan, and a copied folder goes on by itself with added sources',
  async () => {
    const { id, root, json, has, read, write, quotes } = await desk()
    await write('notes/blank.md', '')
    const start = ['research', FERRY, '--sources', 'notes', '--out', 'out', '--yes']

    const planned = await json(...start, '--id', id, '--plan-only')
    expect(planned).toMatchObject({ code: 0, next: `waggle research --continue ${root}/out` })
    expect(planned.notices.join()).toContain('blank.md')
    expect(has('out/output/report.md')).toBe(false)
    expect(await json(...start)).toMatchObject({
      code: 2,
      error: expect.stringMatching(/already holds research/),
    })

    const done = await json('research', '--continue', 'out')
    expect(done).toMatchObject({ code: 0, runId: id, research: { coverage: 100, extractive: true } })
    const report = await read('out/output/report.md')
    expect(await json('research', '--continue', 'out')).toMatchObject({
      code: 2,
      error: expect.stringMatching(/is finished/),
    })

    await cp(join(root, 'out'), join(root, 'copy'), { recursive: true })
    const more = ['What does the bakery sell?', '--sources', 'bakery.md', '--yes']
    const copied = await json('research', '--continue', 'copy', ...more)
    expect(copied).toMatchObject({ code: 0, research: { dir: `${root}/copy`, pass: 1 } })
    expect(copied.runId).not.toBe(id)
    expect(await quotes('copy')).toMatch(/35 minutes[^]*rye bread/)
    expect(await read('out/output/report.md')).toBe(report)
  },
)

test.concurrent('bad input is refused in one line, and changes nothing', async () => {
  const { root, waggle, write } = await desk()
  await write('brief.json', '{ "goal": "Ferries", "scope_items": [{ "questions": ["Why?"] }] }')
  await write('blank.txt', ' \n')
  const before = await readdir(root, { recursive: true })
  const [notes, blank, absent] = ['notes', 'blank.txt', 'absent'].map((name) => join(root, name))
  const hive = new Hive({
    env: { WAGGLE_HOME: process.env.WAGGLE_HOME, TEMPORAL_ADDRESS: process.env.TEMPORAL_ADDRESS },
  })
  const good = { workspace: new Workspace({ root }), sources: [notes] }

  for (const [question, options, message] of [
    [FERRY, { depth: 'bottomless' }, /depth.*bottomless.*deep_dive/],
    [' ', {}, /question: is empty/],
    [FERRY, { sources: [] }, /needs a source/],
    [FERRY, { sources: [blank, absent] }, /No source can be used.*absent.*blank\.txt/],
    [FERRY, { out: blank }, /is a file/],
    [FERRY, { model: 'nobody:x' }, /nobody/],
  ]) {
    await expect(hive.research(question, { ...good, ...options })).rejects.toThrow(message)
  }
  await expect(hive.continueResearch(notes, 'More')).rejects.toThrow(/holds no research/)
  expect(await waggle('research', '--brief', 'brief.json', '--sources', 'notes')).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/^waggle: .*scope_items\.0\.topic.*\n$/),
  })
  expect(await readdir(root, { recursive: true })).toEqual(before)
})

test.concurrent(
  'a source that only the run can find unusable is bad input too, and leaves no folder',
  async () => {
    const { json, has } = await desk()
    expect(await json('research', FERRY, '--sources', 'absent.sqlite')).toMatchObject({
      code: 2,
      error: expect.stringMatching(/No source can be used.*absent\.sqlite/),
    })
    expect(has('research')).toBe(false)
  },
)

withOpenssl('a page is read over HTTPS only from a server whose certificate fits', async () => {
  const { root, read, start, quotes } = await desk()
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert'
  await run('openssl', `${request} -addext subjectAltName=IP:127.0.0.1`.split(' '), { cwd: root })
  const server = createServer({ key: await read('key'), cert: await read('cert') }, ({ url }, response) =>
    response.end(url === '/robots.txt' ? '' : `The ferry crossing takes ${url.slice(1)} minutes.`),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  const sources = [`127.0.0.1:${port}/35`, `localhost:${port}/99`].map((at) => `--sources=https://${at}`)

  const { ended } = start(['research', FERRY, ...sources, '--out=out', '--yes'], {
    NODE_EXTRA_CA_CERTS: join(root, 'cert'),
  })
  expect((await ended.finally(() => server.close())).code).toBe(0)
  expect(await quotes('out')).toBe('The ferry crossing takes 35 minutes.')
  expect(await read('out/output/report.md')).toMatch(/localhost.*does not match certificate/)
})
