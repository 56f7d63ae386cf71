// The stores' contract on S3, and what S3 adds to it: a network, keys, and servers that differ.
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openStore } from '../../src/adapters/store/store.js'
import { behavesAsAStore } from '../store/contract.js'
import { needs } from '../support/programs.js'
import { startSeaweedFs } from './seaweedfs.js'
import { freePorts } from '../support/ports.js'

const home = mkdtempSync(join(tmpdir(), 'waggle-store-'))
const weed = needs('weed')
const s3 = weed.found ? await startSeaweedFs() : undefined
const withS3 = weed.describe
const closers: (() => unknown)[] = []
afterAll(async () => {
  for (const close of closers) close()
  await s3?.stop()
  rmSync(home, { recursive: true, force: true })
})

const blobsOf = (env: object) => openStore({ WAGGLE_HOME: home, ...env }).blobs

// SeaweedFS takes racing writers one by one, at up to 5 s each, so twelve can outlast a request's 60 s.
withS3('a bucket of SeaweedFS', () => behavesAsAStore(blobsOf({ ...s3?.env }), { racingWriters: 6 }))

type Meddle = (request: IncomingMessage, response: ServerResponse) => 'answered' | 'lose the reply' | void

/** The store behind a proxy, which stands in for a faulty network or server. */
async function through(meddle: Meddle) {
  const proxy = createServer((request, response) => {
    const fate = meddle(request, response)
    if (fate === 'answered') return
    const { method, url: path, headers } = request
    const onward = forward({ host: '127.0.0.1', port: s3?.port, method, path, headers }, (reply) =>
      fate ? response.destroy() : reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    )
    request.pipe(onward)
  }).listen(0, '127.0.0.1')
  await once(proxy, 'listening')
  closers.push(() => proxy.close().closeAllConnections())
  const { port } = proxy.address() as AddressInfo
  return blobsOf({ ...s3?.env, AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}` })
}

const answering =
  (status: number, body = ''): Meddle =>
  (_, response) => {
    response.writeHead(status).end(body)
    return 'answered'
  }

withS3('S3', () => {
  test('a listing of over a page is whole', async () => {
    const names = Array.from({ length: 1005 }, (_, number) => `n${number}`)
    const direct = blobsOf({ ...s3?.env })
    await Promise.all(names.map((name) => direct.put(`many/${name}`, '')))
    let pages = 0
    const blobs = await through(() => void pages++)
    expect((await blobs.list('many')).sort()).toEqual(names.sort())
    expect(pages).toBe(2)
  })

  test('an outage is waited out', async () => {
    let failures = 0
    const blobs = await through((...args) => (failures-- > 0 ? answering(503)(...args) : undefined))
    await blobs.put('outage', 'before')
    failures = 3
    await blobs.put('outage', 'after')
    expect(await blobs.get('outage')).toBe('after')
  })

  test('a create whose reply is lost still knows who won', async () => {
    const lost = new Set()
    const blobs = await through(({ url }) =>
      url?.includes('/lost/') && !lost.has(url) && lost.add(url) ? 'lose the reply' : undefined,
    )
    await blobsOf({ ...s3?.env }).put('lost/theirs', 'same')
    expect(await blobs.create('lost/ours', 'same')).toBe(true)
    expect(await blobs.create('lost/theirs', 'same')).toBe(false)
    expect(lost.size).toBe(2)
  })

  test.each([
    ['ignores', 200],
    ['rejects', 501],
  ])('a server that %s conditional writes is refused', async (_, status) => {
    const blobs = await through(answering(status))
    await expect(blobs.create('key', 'value')).rejects.toThrow('does not honour conditional writes')
  })

  test.each([
    [{ AWS_SECRET_ACCESS_KEY: 'wrong' }, /SignatureDoesNotMatch.*Check AWS_ACCESS_KEY_ID/],
    [{ AWS_ACCESS_KEY_ID: 'unknown' }, /InvalidAccessKeyId.*Check AWS_ACCESS_KEY_ID/],
    [{ WAGGLE_STORE: 's3://no-such-bucket' }, /s3:\/\/no-such-bucket.*Create the bucket/],
  ])('with %o, a read fails with the fix', async (wrong, message) => {
    await expect(blobsOf({ ...s3?.env, ...wrong }).get('key')).rejects.toThrow(message)
  })

  test('a wrong endpoint is not taken for an empty store', async () => {
    const [port] = await freePorts(1)
    const closed = blobsOf({ ...s3?.env, AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}` })
    await expect(closed.get('key')).rejects.toThrow(/not available.*ECONNREFUSED/)
    const fix = 'names an S3 server'
    await expect((await through(answering(404, '<h1>Not found</h1>'))).get('key')).rejects.toThrow(fix)
    await expect((await through(answering(200, '<h1>Welcome</h1>'))).list('runs')).rejects.toThrow(fix)
  })
})
