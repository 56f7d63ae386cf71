import { existsSync } from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { findBinary } from '../../src/temporal/binary.js'
import { fetchBinary } from '../../src/temporal/fetch.js'
import { connect, inspectServer } from '../../src/temporal/index.js'
import { listen, quiet, refusal, script, tempFolder } from './support.js'

/** The text of a test double that only prints a version. */
const cliDouble = (server = '1.31.0') => `echo "temporal version 1.7.0 (Server ${server}, UI 2.49.1)"`

/** A machine with nothing installed, whose only way out is a loopback proxy that refuses. */
async function bareMachine() {
  const root = await tempFolder()
  const proxy = await listen(0, (socket) => socket.once('data', () => socket.end('HTTP/1.1 403 No\r\n\r\n')))
  const env = {
    PATH: join(root, 'bin'),
    HOME: root,
    WAGGLE_HOME: join(root, 'home'),
    HTTPS_PROXY: `http://${proxy.address}`,
  }
  return { root, env, proxy, cache: join(root, '.cache', 'waggle') }
}

test('the variable comes first, then the PATH, then the cache', async () => {
  const { root, env, cache } = await bareMachine()
  expect(await findBinary(env)).toBeUndefined()
  const cached = await script(join(cache, 'temporal'), cliDouble())
  expect(await findBinary(env)).toBe(cached)
  expect(await findBinary({ ...env, XDG_CACHE_HOME: join(root, 'elsewhere') })).toBeUndefined()
  const installed = await script(join(env.PATH, 'temporal'), cliDouble())
  expect(await findBinary(env)).toBe(installed)
  const named = await script(join(root, 'named'), cliDouble('2.0.0'))
  expect(await findBinary({ ...env, WAGGLE_TEMPORAL_BIN: named })).toBe(named)
})

test.each([
  [undefined, 'is not an executable file'],
  ['echo something else 9.9', 'is not the Temporal CLI'],
  [cliDouble('1.22.4'), 'is too old'],
])('a wrong WAGGLE_TEMPORAL_BIN is refused, and changes nothing: %s', async (body, fault) => {
  const { root, env } = await bareMachine()
  const wrong = { ...env, WAGGLE_TEMPORAL_BIN: join(root, 'wrong') }
  if (body) await script(wrong.WAGGLE_TEMPORAL_BIN, body)
  const message = await refusal(connect(wrong, quiet))
  expect(message).toMatch(new RegExp(`${fault}.*WAGGLE_TEMPORAL_BIN`))
  expect(await inspectServer(wrong)).toEqual({ ok: false, detail: message })
  expect(existsSync(env.WAGGLE_HOME)).toBe(false)
})

test('inspecting a bare machine fetches and writes nothing', async () => {
  const { root, env } = await bareMachine()
  expect(await inspectServer(env)).toEqual({ ok: true, detail: expect.stringContaining('fetches') })
  expect(await readdir(root)).toEqual([])
})

test('two fetches at once download once, and replace a broken copy and a killed fetch', async () => {
  const { root, env, cache } = await bareMachine()
  const cli = await script(join(root, 'packaged'), cliDouble())
  await script(join(cache, 'temporal'), 'exit 1')
  await script(join(cache, 'fetching-killed', 'part'), '')
  await script(
    join(env.PATH, 'mamba'),
    `echo "$@" >> '${root}/calls'
     while [ "$1" != --prefix ]; do shift; done
     /bin/mkdir -p "$2/bin" && /bin/cp '${cli}' "$2/bin/temporal"`,
  )
  const fetched = await Promise.all([fetchBinary(env, quiet), fetchBinary(env, quiet)])
  expect(fetched).toEqual([await findBinary(env), join(cache, 'temporal')])
  expect(await readFile(join(root, 'calls'), 'utf8')).toMatch(/^create .* conda-forge temporalio-cli\n$/)
  expect(await readdir(cache)).toEqual(['temporal'])
})

test("a failed conda fetch falls through to the SDK's download, and both faults are told", async () => {
  const { env, proxy, cache } = await bareMachine()
  await script(join(env.PATH, 'conda'), 'echo "Solving..." >&2; echo "no such package" >&2; exit 1')
  expect(await refusal(connect(env, quiet))).toMatch(
    /conda-forge: no such package; Temporal's download: .+WAGGLE_TEMPORAL_BIN/,
  )
  expect(proxy.sockets).not.toHaveLength(0)
  expect(await readdir(cache)).toEqual([])
})
