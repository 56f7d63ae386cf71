import type { Store } from '../../src/adapters/store/store.js'

/** What every store must do, in a folder or in a bucket. */
export function behavesAsAStore(blobs: Store['blobs'], { racingWriters = 12 } = {}) {
  test('gives back exactly what was put last', async () => {
    expect(await blobs.get('texts/a')).toBeUndefined()
    for (const text of ['one', '', '\uFEFF蜂 🐝\r\n', 'long '.repeat(600_000)]) {
      await blobs.put('texts/a', text)
      expect((await blobs.get('texts/a')) === text).toBe(true)
    }
  })

  test('lets exactly one of many writers create a key', async () => {
    for (const key of ['race/1', 'race/2', 'race/3']) {
      const writers = Array.from({ length: racingWriters }, (_, writer) => blobs.create(key, String(writer)))
      const created = await Promise.all(writers)
      expect(created.filter(Boolean)).toHaveLength(1)
      expect(await blobs.get(key)).toBe(String(created.indexOf(true)))
    }
  })

  test('lists the names directly under a folder, whatever they hold', async () => {
    const names = ['a b+c', 'é&<蜂>', '100%25?#', 'x@y.1']
    for (const name of [...names, 'below/1', 'below/2']) await blobs.put(`names/${name}`, name)
    await blobs.put('names-too/z', '')
    expect((await blobs.list('names')).sort()).toEqual([...names, 'below'].sort())
    for (const name of names) expect(await blobs.get(`names/${name}`)).toBe(name)
    expect(await blobs.list('nowhere')).toEqual([])
  })

  test('measures and removes a key or a folder, and not one that only starts alike', async () => {
    for (const key of ['1/a', '1/deep/b', '10/c', '2', '20']) await blobs.put(`gone/${key}`, 'four')
    expect(await blobs.measure('gone/2')).toMatchObject({ bytes: 4 })
    const { bytes, changedAt } = await blobs.measure('gone/1')
    expect([bytes, Math.abs(Date.now() - changedAt) < 600_000]).toEqual([8, true])

    for (const key of ['1', '2', 'never']) await blobs.remove(`gone/${key}`)
    expect((await blobs.list('gone')).sort()).toEqual(['10', '20'])
    expect(await blobs.measure('gone/1')).toEqual({ bytes: 0, changedAt: 0 })
    expect(await blobs.create('gone/2', 'again')).toBe(true)
  })
}
