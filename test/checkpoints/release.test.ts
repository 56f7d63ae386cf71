import { checkpointsLeftBy, openShadow, releaseCheckpoints } from '../../src/adapters/checkpoints/index.js'
import { project, read, write } from './support.js'

test('unmerged work can still land after its run is released', async () => {
  const { root, env, session, land } = await project({ kept: 'old' })
  await openShadow(root, env, 'run')
  const folder = await session()
  write(folder.path, { kept: 'new' })

  await releaseCheckpoints(root, 'run', env)
  await land(folder)
  expect(read(root)).toEqual({ kept: 'new' })
  await folder.remove()
  expect(await checkpointsLeftBy(root, [], env)).not.toEqual([])
})

test('a half-made change can still be finished after its run is released', async () => {
  const { root, env, shadow, treeOf, killed } = await project({ a: 'old', b: 'old' })
  const [from, to] = [await shadow.snapshot(), await treeOf({ a: 'new', b: 'new' })]
  expect(await killed({ method: 'apply', input: { id: 'cut', from, to } }, /\/a$/)).toBe(true)
  expect(read(root)).toMatchObject({ a: 'new', b: 'old' })

  await releaseCheckpoints(root, 'run', env)
  expect(await shadow.snapshot()).toBe(to)
})
