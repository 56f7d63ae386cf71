import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { listeningUnder } from '../../src/adapters/shell/background/sockets.js'
import { timeLimitOf } from '../../src/domain/agent/timeout.js'
import { needs } from '../support/programs.js'

test.each([
  [undefined, 600],
  [0, 600],
  [30, 30],
  [900, 600],
  [1800, 600],
  [3600, 600],
  [1000, 1],
  [30_000, 30],
  [120_000, 120],
  [3_600_000, 600],
])('under a limit of 600 s, a timeout of %s gives %s s', (asked, seconds) => {
  expect(timeLimitOf(asked, 600).seconds).toBe(seconds)
})

needs('lsof').describe("a process's ports", () => {
  test.each([process.platform, 'darwin' as const])('are found as on %s', async (platform) => {
    const server = createServer()
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const { port } = server.address() as AddressInfo
    const { ports } = await listeningUnder(process.pid, platform)
    server.close()
    expect(ports).toContain(port)
  })
})
