// These read the profile that macOS would be given. None runs it.
import { listeningIn } from '../../src/adapters/shell/real/busy-ports.js'
import { sandboxHint } from '../../src/adapters/shell/real/hints.js'
import type { Policy } from '../../src/adapters/shell/real/policy.js'
import { inSeatbelt } from '../../src/adapters/shell/real/seatbelt.js'
import type { WorkspaceRef } from '../../src/domain/run/input.js'

function policyOf(home = '/Users/ann', root = `${home}/shop`): Policy {
  return {
    writable: [root],
    readable: [home],
    hidden: [`${home}/.ssh`, `${home}/.waggle`],
    temp: `${home}/.waggle/tmp/1`,
    missingCaches: [],
    allowNetwork: false,
  }
}

/** The profile's rules in order, each on one line. */
async function rulesOf(policy: Policy, busyPorts?: number[], copy?: { of: string }) {
  const [, , profile] = await inSeatbelt(
    ['bash'],
    policy,
    { root: policy.writable[0], copy } as WorkspaceRef,
    busyPorts,
  )
  return profile
    .replace(/^;.*/gm, '')
    .split(/\n(?=\()/)
    .map((rule) => rule.replace(/\s*\n\s*/g, ' ').trim())
}
const starting = (rules: string[], start: string) => rules.filter((rule) => rule.startsWith(start)).join('\n')

test('the command runs under the profile, with its own temp folder', async () => {
  expect(await inSeatbelt(['bash', '-c', "it's"], policyOf(), { root: '/Users/ann/shop' }, [])).toEqual([
    '/usr/bin/sandbox-exec',
    '-p',
    expect.stringMatching(/^\(version 1\)\n\(deny default/),
    ...[
      '/usr/bin/env',
      'TMPDIR=/Users/ann/.waggle/tmp/1',
      'CHROME_CONFIG_HOME=/Users/ann/.waggle/tmp/1/.config',
    ],
    ...['bash', '-c', "it's"],
  ])
})

test.each(['[old] a', 'a*?', "ann's", 'a "b" $&'])('%s in a path is taken as written', async (name) => {
  const home = `/Users/${name}`
  const rules = await rulesOf(policyOf(home))
  const subpath = (path: string) => `(subpath ${JSON.stringify(home + path)})`
  expect(starting(rules, '(allow file-write* ')).toContain(subpath('/shop'))
  expect(starting(rules, '(allow file-write* ')).toContain(subpath('/.waggle/tmp/1'))
  expect(starting(rules, '(allow file-read* ')).toContain(subpath('/.waggle/tmp/1'))
  expect(starting(rules, '(deny file-read* ')).toContain(subpath('/.ssh'))
})

describe('the network', () => {
  const network = async (policy: Policy, busyPorts?: number[]) =>
    (await rulesOf(policy, busyPorts)).filter((rule) => /^\(\w+ network/.test(rule))
  const ownSockets = [
    '(allow network-bind (local unix-socket (subpath "/Users/ann/.waggle/tmp/1")))',
    '(allow network-outbound (remote unix-socket (subpath "/Users/ann/.waggle/tmp/1")))',
  ]

  test('is loopback, less the ports that were in use', async () => {
    expect(await network(policyOf(), [7233, 50123])).toEqual([
      ...ownSockets,
      '(allow network-bind (local ip "*:*"))',
      '(allow network-inbound (local ip "*:*"))',
      '(allow network-outbound (remote ip "localhost:*"))',
      '(deny network-outbound (remote ip "localhost:7233"))',
      '(deny network-outbound (remote ip "localhost:50123"))',
    ])
  })

  test('is closed if those are not known, and open if it is allowed', async () => {
    expect(await network(policyOf())).toEqual(ownSockets)
    expect(await network({ ...policyOf(), allowNetwork: true }, [7233])).toEqual(['(allow network*)'])
  })

  test("the ports are read from netstat's table", () => {
    const heading = 'Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)\n'
    const table = `${heading}tcp4       0      0  127.0.0.1.50200        127.0.0.1.7233         ESTABLISHED
tcp4       0      0  127.0.0.1.7233         *.*                    LISTEN
tcp6       0      0  ::1.7233               *.*                    LISTEN
tcp46      0      0  *.5432                 *.*                    LISTEN     \n`
    expect(listeningIn(table)).toEqual([7233, 5432])
    expect(listeningIn(heading)).toBeUndefined()
  })
})

test("the machine's temp folders are writable, but not what the policy covers there", async () => {
  const policy = policyOf('/private/tmp/a/home', '/private/tmp/a/home/.waggle/copy')
  const rules = await rulesOf(policy, [], { of: '/private/var/folders/x/y/T/b/shop' })
  const rule = starting(rules, '(allow file-write* (require-all')
  const [allowed, sockets] = [...rule.matchAll(/#"(.*?)"/g)].map(([, source]) => new RegExp(source))
  const paths = [
    '/private/tmp/f',
    '/private/var/folders/x/y/T/tmp.1/f',
    '/private/tmpf',
    '/private/var/folders/x/y/C/f',
  ]
  expect(paths.filter((path) => allowed.test(path))).toEqual(paths.slice(0, 2))
  expect('/private/var/folders/x/y/T/waggle-0a1b2c3d/1').toMatch(sockets)
  expect(rule).toContain('(require-not (subpath "/private/tmp/a"))')
  expect(rule).toContain('(require-not (subpath "/private/var/folders/x/y/T/b"))')
})

test('what is hidden in the workspace is not writable', async () => {
  const deny = '(deny file-write* file-write-create file-write-unlink (require-all'
  expect((await rulesOf(policyOf('/Users/ann', '/Users/ann'))).slice(-2)).toEqual([
    `${deny} (subpath "/Users/ann/.ssh")))`,
    `${deny} (subpath "/Users/ann/.waggle") (require-not (subpath "/Users/ann/.waggle/tmp/1"))))`,
  ])
})

test('EPERM is explained on macOS, where it is how the sandbox refuses', () => {
  const confined = { sandbox: true, allowNetwork: false }
  expect(sandboxHint(confined, 'connect EPERM 127.0.0.1:5432', 'darwin')).toMatch(
    /--sandbox off.*--allow-network/,
  )
  expect(
    sandboxHint({ ...confined, allowNetwork: true }, 'touch: a: Operation not permitted\n', 'darwin'),
  ).toMatch(/^The macOS sandbox.*--sandbox off.\n$/)
  expect(sandboxHint(confined, 'EPERM', 'linux')).toBe('')
  expect(sandboxHint({ ...confined, sandbox: false }, 'EPERM', 'darwin')).toBe('')
})
