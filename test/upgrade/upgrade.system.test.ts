// The last release, built from its commit, makes a home and a server, and leaves runs in them. This checkout goes on
// with each. Both are driven by their command lines, and the model is a scripted test double.
import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { cli } from '../support/cli.js'
import { builtRelease, hasRelease, RELEASE } from '../support/last-release.js'
import { startServe } from '../support/serve.js'
import { AGENT_STORIES, LEFT_FOR_SERVE } from './agents.js'
import { PROJECT_STORIES } from './projects.js'
import { RESEARCH_STORIES } from './research.js'
import { newUser, type User } from './user.js'

const STORIES = [...AGENT_STORIES, ...PROJECT_STORIES, ...RESEARCH_STORIES]
const LEFT = [LEFT_FOR_SERVE, ...STORIES]
const WITH_A_FIRST_BUILD_MS = 900_000

if (!hasRelease())
  console.warn(`This clone lacks the commit of ${RELEASE.name}, so the upgrade is not tested.`)
const withRelease = hasRelease() ? describe : describe.skip

withRelease(`after an upgrade from ${RELEASE.name}`, () => {
  const users = new Map<string, User>()
  const owner = () => users.get(LEFT_FOR_SERVE.id)
  let folder: string

  beforeAll(async () => {
    const release = join(await builtRelease(), 'cli/main.js')
    folder = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-upgrade-')))
    const env = { ...process.env, WAGGLE_HOME: join(folder, 'home'), TEMPORAL_ADDRESS: undefined }
    for (const story of LEFT) users.set(story.id, await newUser(story, { folder, env, release }))
    await owner().old('ui')
    const limit = pLimit(3)
    const leaving = LEFT.map(({ id, before }) => limit(() => before(users.get(id))))
    // If one fails, the others must not start the server again after the teardown.
    await Promise.allSettled(leaving)
    await Promise.all(leaving)
  }, WITH_A_FIRST_BUILD_MS)

  afterAll(async () => {
    await Promise.all([...users.values()].map((user) => user.close()))
    await owner()?.now('down')
    if (folder) rmSync(folder, { recursive: true, force: true })
  })

  test("every run is listed as the release lists it, on the release's server and on a restarted one", async () => {
    const standing = ({ runs }) =>
      Object.fromEntries(runs.map(({ runId, kind, status, open }) => [runId, { kind, status, open }]))
    const listed = standing(await owner().old('list'))
    expect(Object.keys(listed).sort()).toEqual(LEFT.map(({ id }) => id).sort())
    expect(standing(await owner().now('list'))).toEqual(listed)
    expect(await owner().now('down')).toMatchObject({ stopped: true })
    expect(standing(await owner().now('list'))).toEqual(listed)
  })

  describe('what it left', () => {
    test.concurrent.each(STORIES)('$title', async ({ id, after }) => {
      const user = users.get(id)
      await after(user)
      expect(user.repeatedSteps()).toEqual([])
      expect(user.rejected).toEqual([])
    })
  })

  test('prune keeps a waiting run, which serve then finishes', async () => {
    const user = owner()
    const server = await startServe(await cli([], user.env), ['--root', join(folder, 'work')])
    const { runs } = (await server.get('/runs')).body
    expect(runs.map(({ runId }) => runId)).toEqual(expect.arrayContaining(LEFT.map(({ id }) => id)))
    for (const { id } of STORIES) {
      const events = await (await server.request(`/runs/${id}/events`)).text()
      expect([id, events]).toEqual([id, expect.stringMatching(/"type":"end"/)])
      expect([id, (await server.get(`/runs/${id}/steps`)).status]).toEqual([id, 200])
    }

    const { removed, unproved } = await user.now('prune', '--older-than', '1s')
    expect([new Set(removed.map(({ runId }) => runId)).size, unproved]).toEqual([runs.length - 1, 0])
    expect(readdirSync(join(folder, 'home/store/runs'))).toHaveLength(1)

    expect(await server.post(`/runs/${user.id}/answer`, { answer: 'Clover' })).toMatchObject({ status: 200 })
    await server.runWhen(user.id, 'complete')
    expect([user.files(), user.repeatedSteps()]).toEqual([
      { 'first.log': 'first\n', 'last.log': 'last\n' },
      [],
    ])
    expect(await server.post(`/runs/${user.id}/rewind`, { to: 0 })).toMatchObject({ status: 200 })
    expect(user.files()).toEqual({})
    await server.stop()
  })
})
