// What a run reaches as it works under a ceiling. The model is a scripted double, the resolver is a stub, and the
// machine's proxy connects every host to loopback.
import { readFileSync, rmSync, symlinkSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { jest } from '@jest/globals'
import { folder, redirect, site } from '../sources/support.js'
import { built, calls, delegate, harness, resultsIn, shell, SILENT } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { projectIn, writes } from '../support/project.js'
import { startProxy } from '../support/proxy.js'
import { PUBLIC, stubResolver } from '../support/resolver.js'

const upstream = await startProxy()
const { port, requests: visits } = await site({ '*': 'Bees dance.' })
const agents = [{ name: 'helper', description: 'Helps', systemPrompt: 'You help.' }]
const { hive, newHive, scenario, env, client } = await harness(
  { agents },
  { HTTP_PROXY: upstream.url, WAGGLE_HOME: folder() },
)
stubResolver(() => [PUBLIC])
afterAll(async () => {
  jest.restoreAllMocks()
  await upstream.close()
})

const roots = [dirname(scenario([]).workspace.root)]
const get = (host: string) => calls(shell(`curl -fsS http://${host}/${host}`))
const wasReached = (host: string) => visits.some(({ url }) => url === `/${host}`)
const sandboxed = needs('bwrap', 'curl').concurrent

sandboxed('a host beyond the ceiling stays blocked, and nobody is asked about it', async () => {
  const [given, other] = [`given.test:${port}`, `other.test:${port}`]
  const { at, requests } = scenario([get(given), get(other), 'Done.'])
  expect(await newHive({ roots, allowHosts: [given] }).run('Go', at)).toMatchObject({
    status: 'complete',
    notices: [expect.stringContaining(`--allow-host ${other}`)],
  })
  expect(requests[1].last).toBe('Bees dance.')
  expect(requests[2].last).toContain('no answer can allow')
  expect([given, other].map(wasReached)).toEqual([true, false])
})

for (const answer of ['once', 'always']) {
  sandboxed(`"${answer}" opens a host only where the process that serves the run could`, async () => {
    for (const allowNetwork of [false, true]) {
      const host = `${answer}-${allowNetwork}.test:${port}`
      const { id, at, requests } = scenario([get(host), get(host), 'Done.'])
      // A process with no ceiling asks the question, and one with a ceiling takes the run over.
      expect(await hive.run('Go', at)).toMatchObject({ status: 'needs_input' })
      await expect(newHive({ roots }).answer(id, answer)).rejects.toMatchObject({ code: 'forbidden' })
      await hive.answer(id, answer)
      expect(await newHive({ roots, allowNetwork }).resume(id)).toMatchObject({ status: 'complete' })
      expect(resultsIn(requests[2])[0] === 'Bees dance.').toBe(allowNetwork)
      expect(wasReached(host)).toBe(allowNetwork)
      const saved = await readFile(join(env.WAGGLE_HOME, 'allowed-hosts.json'), 'utf8').catch(() => '')
      expect(saved.includes(host)).toBe(allowNetwork && answer === 'always')
    }
  })
}

sandboxed('working copies, sub-agents, checks and scratch folders work under a ceiling', async () => {
  const bounded = newHive({ roots })
  const project = projectIn(scenario, { one: writes('one'), two: writes('two') })
  expect(await bounded.runProject(project.at)).toMatchObject({ status: 'complete' })
  expect(project.statuses()).toEqual({ one: 'completed', two: 'completed' })

  const { at } = scenario([calls(delegate('helper', 'Go')), 'Helped.', calls(shell('touch a')), 'Done.'])
  const isolated = await bounded.run('Go', { ...at, isolated: true, check: 'test -f a' })
  expect(isolated).toMatchObject({ verified: true, landed: true })

  const { id } = scenario([calls(shell('echo a > a')), 'Done.'])
  expect(await bounded.run(id, { id })).toMatchObject({ status: 'complete' })
})

test.concurrent(
  'research follows no link or redirect out of its sources, and its folder cannot record more',
  async () => {
    const outside = folder({ 'wax.md': 'Bees make wax from 8 glands.' })
    const root = folder({ 'docs/dance.md': 'Bees make a dance to show where flowers are.' })
    symlinkSync(join(outside, 'wax.md'), join(root, 'docs/wax.md'))
    const web = await site({
      '/open/honey': redirect('/closed'),
      '/closed': '<p>Bees make honey in 6 days.</p>',
    })
    const noModel = { ...env, WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined, HTTP_PROXY: undefined }
    const narrow = newHive({ env: noModel, roots: [root], allowSources: [`${web.origin}/open`] })
    const wide = newHive({ env: noModel, roots: [root], allowSources: [web.origin, outside] })
    const out = join(root, 'report')
    async function reportOf(runner: typeof hive) {
      rmSync(out, { recursive: true, force: true })
      const sources = [join(root, 'docs'), `${web.origin}/open/honey`]
      const result = await runner.research('What do bees make?', {
        out,
        sources,
        depth: 'executive',
        yes: true,
      })
      expect(result.status).toBe('complete')
      return readFileSync(join(out, 'output/report.md'), 'utf8')
    }

    const report = await reportOf(narrow)
    expect(report).toContain('where flowers are')
    expect(report).not.toMatch(/8 glands|6 days/)
    expect(report).toContain('--allow-source')
    expect(web.requests.map(({ url }) => url)).not.toContain('/closed')
    expect(await reportOf(wide)).toMatch(/8 glands[^]*6 days|6 days[^]*8 glands/)

    await expect(narrow.continueResearch(out, 'And wax?', { sources: [outside] })).rejects.toMatchObject({
      code: 'forbidden',
    })
    await expect(
      newHive({ env: noModel, roots: [root] }).continueResearch(out, 'And wax?'),
    ).rejects.toMatchObject({ code: 'forbidden', message: expect.stringContaining(web.origin) })

    const { id } = scenario([])
    const { startWorker } = await built('worker.js')
    const worker = await startWorker({ taskQueue: id, env: noModel, roots: [root], logger: SILENT })
    const raw = await client.workflow.start('research', { taskQueue: id, workflowId: id, args: [{ out }] })
    await expect(raw.result().finally(() => worker.stop())).rejects.toMatchObject({
      cause: { details: ['forbidden'], message: expect.stringContaining('--allow-source') },
    })
  },
)

test.concurrent('a root around WAGGLE_HOME does not open it', async () => {
  const around = newHive({ roots: [dirname(env.WAGGLE_HOME)] })
  await expect(around.run('Go', { workspace: env.WAGGLE_HOME })).rejects.toMatchObject({ code: 'forbidden' })
  expect(await around.run('Go', scenario(['Done.']).at)).toMatchObject({ status: 'complete' })
})
