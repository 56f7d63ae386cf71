import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { folderBlobs } from '../../src/adapters/store/blobs.js'
import { runData } from '../../src/adapters/store/run-data.js'
import { Store } from '../../src/adapters/store/store.js'
import { evictTranscript, readTranscript } from '../../src/adapters/store/transcripts.js'
import { totalUsage } from '../../src/domain/run/usage.js'

const folder = mkdtempSync(join(tmpdir(), 'waggle-transcripts-'))
afterAll(() => rmSync(folder, { recursive: true }))

test('a worker reads only the turns that others took since its last, and gets the same messages', async () => {
  const blobs = folderBlobs(folder)
  let reads = 0
  const data = runData(new Store({ ...blobs, get: (key) => (reads++, blobs.get(key)) }), 'run')
  for (let turn = 1; turn <= 20; turn++) {
    await data.node(`turn-${turn}`).write({
      kind: 'turn',
      parent: turn > 1 ? `turn-${turn - 1}` : undefined,
      inbox: turn % 3 === 1 ? [{ say: `Note ${turn}` }] : [],
      model: 'scripted',
      reply: { parts: [{ type: 'tool-call', id: `${turn}`, name: 'look', input: {} }], finish: 'stop' },
      usage: totalUsage([]),
      spent: totalUsage([]),
      at: '',
    })
    await data.result(`turn-${turn}`, 0).write({ text: `Result ${turn}`, isError: false })
  }

  await readTranscript(data, 'turn-17')
  reads = 0
  const caughtUp = await readTranscript(data, 'turn-20')
  // Three replies, and the result before each.
  expect(reads).toBe(6)

  evictTranscript('turn-20')
  reads = 0
  expect(await readTranscript(data, 'turn-20')).toEqual(caughtUp)
  expect(reads).toBe(39)
})
