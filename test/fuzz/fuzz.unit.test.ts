// A short run of `npm run fuzz`.
import { CAP, Capped } from './capped.js'
import { describeFault, fuzz, isFault } from './fuzz.js'
import { CONTROLS } from './targets/controls.js'
import { TARGETS } from './targets/index.js'

const options = { seed: 1, numbers: [...Array(60).keys()], chars: 60_000 }
const capped = new Capped()
afterAll(() => capped.close())

test.each(TARGETS)(
  '$name reads its samples, and no input crashes it or goes over the cap',
  async (target) => {
    for (const sample of target.samples)
      expect(await capped.run(target.name, sample)).toMatchObject({ kind: 'read' })
    for await (const each of fuzz(target, capped, options))
      expect(isFault(each) && describeFault(target, options.seed, each)).toBe(false)
  },
)

test.each(CONTROLS)('control: the fault $name is found', async (target) => {
  const tight = new Capped({ seconds: target.name === 'time' ? 0.5 : CAP.seconds, megabytes: 128 })
  const found = []
  for await (const each of fuzz(target, tight, { ...options, numbers: [0] })) found.push(each.kind)
  tight.close()
  expect(found).toEqual([target.name])
})
