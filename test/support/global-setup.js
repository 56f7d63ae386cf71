import { spawnSync } from 'node:child_process'
import { mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { clearUserSettings, proxyVariables } from './environment.js'

const BUILD = fileURLToPath(new URL('../../scripts/build.js', import.meta.url))

/** Gives each jest run a fresh build, a Temporal server and a home of its own, and none of the user's settings or keys. */
export default async function setUp() {
  if (spawnSync(process.execPath, [BUILD], { stdio: 'inherit' }).status !== 0)
    throw new Error('The build failed, so no test ran. Fix the errors above.')
  const { findBinary } = await import('../../dist/temporal/binary.js')
  const { connect, stopEmbeddedServer } = await import('../../dist/temporal/index.js')

  const { WAGGLE_TEMPORAL_BIN } = process.env
  const proxy = proxyVariables()
  clearUserSettings()

  const root = await realpath(await mkdtemp(join(tmpdir(), 'waggle-test-')))
  // The tests get another home, so that none can stop the server that all of them share.
  const env = { ...process.env, ...proxy, WAGGLE_TEMPORAL_BIN, WAGGLE_HOME: join(root, 'shared-server') }
  globalThis.tearDownWaggle = async () => {
    await stopEmbeddedServer(env)
    await stopEmbeddedServer({ WAGGLE_HOME: join(root, 'home') })
    await rm(root, { recursive: true, force: true })
  }
  // Jest skips its teardown on a signal, and the server is detached.
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => globalThis.tearDownWaggle().finally(() => process.exit(1)))
  }

  try {
    const server = await connect(env, (line) => line.startsWith('Fetching') && console.error(line))
    await server.close()
    process.env.TEMPORAL_ADDRESS = server.address
    process.env.WAGGLE_TEMPORAL_BIN = await findBinary(env)
    process.env.WAGGLE_HOME = join(root, 'home')
  } catch (error) {
    await globalThis.tearDownWaggle()
    throw error
  }
}
