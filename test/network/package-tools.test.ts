// Real npm, pip and git in the sandbox, against an HTTPS server of the test's own. The model is a scripted double,
// and the resolver is a stub that leads to loopback.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { jest } from '@jest/globals'
import JSZip from 'jszip'
import { folder, site } from '../sources/support.js'
import { calls, harness, resultsIn, shell } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { stubResolver } from '../support/resolver.js'

const { hive, newHive, scenario, env } = await harness()
const WHEEL = 'bee-1.0-py3-none-any.whl'

needs('bwrap', 'openssl', 'pip', 'curl').describe('through the proxy', () => {
  const root = folder({
    'package/package.json': '{"name":"bee","version":"1.0.0"}',
    'package/index.js': 'console.log("npm works")',
    'simple/bee/index.html': `<a href="/${WHEEL}">${WHEEL}</a>`,
    'source/README': 'git works\n',
  })
  const pem = join(root, 'cert.pem')
  let server, host, mirrored
  let requestsSeen = 0

  beforeAll(async () => {
    const script = `
      openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mirror.test -addext subjectAltName=DNS:mirror.test -keyout key.pem -out cert.pem
      tar czf bee.tgz package
      cd source && git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm First
      git clone -q --bare . ../bee.git && git -C ../bee.git update-server-info`
    execFileSync('sh', ['-ec', script], { cwd: root, stdio: 'pipe' })
    const wheel = new JSZip()
      .file('bee.py', 'print("pip works")')
      .file('bee-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\nName: bee\nVersion: 1.0\n')
      .file('bee-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n')
      .file('bee-1.0.dist-info/RECORD', '')
    writeFileSync(join(root, WHEEL), await wheel.generateAsync({ type: 'nodebuffer' }))

    server = createServer(
      { key: readFileSync(join(root, 'key.pem')), cert: readFileSync(pem) },
      ({ url = '' }, response) => {
        requestsSeen++
        try {
          const body = readFileSync(join(root, url.replace(/\?.*/, '').replace(/\/$/, '/index.html')))
          response.writeHead(200, { 'content-type': 'text/html' }).end(body)
        } catch {
          response.writeHead(404).end()
        }
      },
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    host = `mirror.test:${server.address().port}`
    const versions = {
      '1.0.0': { name: 'bee', version: '1.0.0', dist: { tarball: `https://${host}/bee.tgz` } },
    }
    writeFileSync(
      join(root, 'bee'),
      JSON.stringify({ name: 'bee', 'dist-tags': { latest: '1.0.0' }, versions }),
    )
    writeFileSync(
      join(root, 'pip.conf'),
      `[global]\nindex-url = https://${host}/simple/\nextra-index-url =\nfind-links =\n`,
    )

    stubResolver(() => ['127.0.0.1'])
    const others = Object.entries(env).filter(([name]) => !/^(npm_config|pip)_/i.test(name))
    mirrored = newHive({
      env: {
        ...Object.fromEntries(others),
        npm_config_registry: `https://${host}`,
        npm_config_cache: join(root, 'no-cache'),
        PIP_CONFIG_FILE: join(root, 'pip.conf'),
        npm_config_cafile: pem,
        REQUESTS_CA_BUNDLE: pem,
        PIP_CERT: pem,
        GIT_SSL_CAINFO: pem,
      },
    })
  })
  afterAll(() => {
    jest.restoreAllMocks()
    server.close().closeAllConnections()
  })

  const installs = () => [
    shell('echo {} > package.json; npm install bee --no-audit --no-update-notifier && node node_modules/bee'),
    shell(
      'python3 -m pip install bee --target lib --no-cache-dir --disable-pip-version-check; python3 lib/bee.py',
    ),
    shell(`git clone -q https://${host}/bee.git && cat bee/README`),
  ]

  test('npm, pip and git fail with the blocked host in their own words', async () => {
    const { at, requests } = scenario([calls(...installs()), 'Done.'])
    await mirrored.run('Go', { ...at, yes: true })
    const [npm, pip, git] = resultsIn(requests[1])
    // npm reports a refusal as E403 only where it has not retried.
    expect(npm).toContain('E403')
    expect(pip).toContain(`No connection to ${host}`)
    for (const result of [npm, pip, git])
      expect(result).toContain(`[Blocked ${host}: it is not an allowed host`)
    expect(requestsSeen).toBe(0)
  })

  test('npm, pip and git use a named mirror, with its own authority', async () => {
    const { at, requests } = scenario([calls(...installs()), 'Done.'])
    await mirrored.run('Go', { ...at, allowHosts: [host] })
    expect(resultsIn(requests[1])).toEqual(
      ['npm', 'pip', 'git'].map((tool) => expect.stringContaining(`${tool} works`)),
    )
  })

  test('a port of the machine is reached only if it is named, also by a check', async () => {
    const [named, other] = await Promise.all([site({ '*': 'Named' }), site({ '*': 'Other' })])
    const check = `curl -fsS ${named.origin}`
    const { at, requests } = scenario([calls(shell(check), shell(`curl -fsS ${other.origin}`)), 'Done.'])
    const result = await hive.run('Go', { ...at, check, allowHosts: [`localhost:${named.port}`] })
    expect(resultsIn(requests[1])).toEqual(['Named', expect.stringContaining('--allow-host localhost:PORT')])
    expect([result.verified, other.seen.connections]).toEqual([true, 0])
  })
})
