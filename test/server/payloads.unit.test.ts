// The driver that keeps large payloads in the store, on real files.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { StorageDriverClaim } from '@temporalio/common'
import fc from 'fast-check'
import { openStore } from '../../src/adapters/store/store.js'
import { dataConverterFor } from '../../src/temporal/payloads.js'

const folder = mkdtempSync(join(tmpdir(), 'waggle-payloads-'))
afterAll(() => rmSync(folder, { recursive: true, force: true }))

const [driver] = dataConverterFor(openStore({ WAGGLE_STORE: folder })).externalStorage.drivers
const context = { limiter: { permit: (_, operation) => operation() } }

test('a payload comes back as the same bytes, whether or not they are text', async () => {
  const text = fc.string({ unit: 'binary' }).map((each) => Buffer.from(each))
  const examples: [Uint8Array][] = [[Buffer.from('\uFEFF{}')], [Buffer.alloc(300_000, 0xff)]]
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.uint8Array(), text), async (data) => {
      const metadata = { encoding: Buffer.from('binary/encrypted') }
      const [back] = await driver.retrieve(context, await driver.store(context, [{ metadata, data }]))
      expect(Buffer.compare(back.data, data)).toBe(0)
      expect(back.metadata).toEqual(metadata)
    }),
    { seed: 1, numRuns: 40, examples },
  )
})

test('a payload that 0.1.0 stored opens', async () => {
  mkdirSync(join(folder, 'payloads/run'), { recursive: true })
  writeFileSync(
    join(folder, 'payloads/run/old'),
    '{"format":1,"sum":"a409d4bd021a82ed","value":{"metadata":{"encoding":"anNvbi9wbGFpbg=="},"data":"\\"蜂\\""}}',
  )
  const [{ data, metadata }] = await driver.retrieve(context, [
    new StorageDriverClaim({ key: 'payloads/run/old' }),
  ])
  expect([data, metadata.encoding].map(String)).toEqual(['"蜂"', 'json/plain'])
})
