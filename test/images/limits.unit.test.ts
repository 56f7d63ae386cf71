import { asImage } from '../../src/adapters/fs/image-file.js'
import { fitImages, imagesIn, shownImages } from '../../src/domain/agent/images.js'
import type { Image, Message } from '../../src/domain/agent/messages.js'
import { sizeOf } from '../../src/domain/agent/window.js'
import { readModelInfo } from '../../src/domain/run/model-info.js'
import { png } from '../support/scripted-model/images.js'

const image = (name: string, more: Partial<Image> = {}): Image => ({
  ...{ hash: name, name, mediaType: 'image/png', width: 1500, height: 1000, bytes: 1000 },
  ...more,
})
const REPLY: Message = { role: 'assistant', model: 'a', parts: [] }
const result = (shot: Image): Message => ({
  role: 'tool',
  callId: 'a',
  name: 'a',
  text: '',
  isError: false,
  images: [shot],
})

function conversation(shots: number, more?: Partial<Image>): Message[] {
  const turns = Array.from({ length: shots }, (_, index) => [REPLY, result(image(`shot${index}`, more))])
  return [{ role: 'user', text: 'Match it', images: [image('mockup')] }, ...turns.flat()]
}
const shown = (messages: Message[], window = Infinity) =>
  shownImages(fitImages(messages, window)).map(({ name }) => name)

test("of many screenshots the newest stay, with the user's image, and earlier messages seldom change", () => {
  let changes = 0
  for (let shots = 1; shots <= 100; shots++) {
    const [before, now] = [shown(conversation(shots - 1)), shown(conversation(shots))]
    expect([now[0], now.at(-1)]).toEqual(['mockup', `shot${shots - 1}`])
    expect(now.length).toBeLessThanOrEqual(20)
    if (now.length <= before.length) changes++
  }
  expect(changes).toBe(8)
})

test('images are held to 12 MB, and to a third of the window', () => {
  expect(shown(conversation(4, { bytes: 3_500_000 }))).toEqual(['mockup', 'shot3'])
  expect(shown(conversation(2), 12_000)).toEqual(['mockup', 'shot1'])
  expect(shown(conversation(2), 6000)).toEqual(['shot1'])
})

test('one that can never fit displaces no other, and is back in a larger window', () => {
  const fitted = fitImages(conversation(1, { width: 4000 }), 9000)
  expect(imagesIn(fitted).map(({ omitted }) => omitted)).toEqual([undefined, 'noRoom'])
  expect(shown(fitted)).toEqual(['mockup', 'shot0'])
})

test('an image counts by its pixels, up to what a provider scales it to, and not by its bytes', () => {
  const tokens = (more: Partial<Image>) => Math.floor(sizeOf([result(image('a', more))]) / 100) * 100
  expect(
    [{}, { bytes: 3e6 }, { width: 8000, height: 8000 }, { omitted: 'old' as const }].map(tokens),
  ).toEqual([2000, 2000, 4800, 0])
})

test.each([
  ['png', png(0, 3, 2)],
  ['gif', Buffer.from('47494638396103000200000000', 'hex')],
  ['jpeg', Buffer.from('ffd8ffc0000b080002000301011100ffd9', 'hex')],
  ['webp', Buffer.from('524946461600000057454250565038580a00000000000000020000010000', 'hex')],
])('a %s is told by its header, whatever its name', (type, bytes) => {
  expect(asImage(bytes, 'a.txt')?.image).toMatchObject({ mediaType: `image/${type}`, width: 3, height: 2 })
})

test('a text is no image, even if it starts like one', () => {
  expect(asImage(Buffer.from('GIF89a is the signature of a GIF'), 'a.gif')).toBeUndefined()
})

test.each([
  [png(0, 8001, 1), 'a side may have 8000'],
  [Buffer.concat([png(0), Buffer.alloc(3_750_000)]), 'It has 3.76 MB, and an image may have 3.75 MB'],
  [png(0).subarray(0, 45), 'damaged or cut short'],
])('an image that providers would refuse is refused first (%#)', (bytes, message) => {
  expect(() => asImage(bytes, 'a.png')).toThrow(message)
})

test('vision can be stated alone', () => {
  expect(readModelInfo('a:b vision=No; a:c vision=true window=9000', 'facts')).toEqual({
    'a:b': { vision: false },
    'a:c': { vision: true, window: 9000 },
  })
})
