import { asImage } from '../../src/adapters/fs/image-file.js'
import { servedModel } from '../../src/adapters/models/window.js'
import type { Message } from '../../src/domain/agent/messages.js'
import { after, ls, serve, task, WIRES } from '../models/harness.js'
import { png } from '../support/scripted-model/images.js'
import type { Provider } from '../support/scripted-model/index.js'

const loaded = ['mock-up.png', 'one.png', 'two.png'].map((name, index) => asImage(png(index), name)!)
const imageData = new Map(loaded.map(({ image, base64 }) => [image.hash, base64]))
const attached: Message = { ...task, role: 'user', text: 'Match it', images: [loaded[0].image] }

/** A task with an image, and two results of one reply with an image each. */
async function sendThree(provider: Provider, options = {}) {
  const model = await serve(provider, [{ calls: [ls, ls] }, 'Seen'])
  const [, reply, ...results] = after(await model.call({}, options))
  const withImages = results.map((result, index) => ({ ...result, images: [loaded[index + 1].image] }))
  await model.call({ messages: [attached, reply, ...withImages] }, { imageData, ...options })
  expect(model.rejected).toEqual([])
  const { images, messages } = model.requests[1]
  expect(images.map(({ data }) => data)).toEqual(loaded.map(({ base64 }) => base64))
  expect(messages[0].text).toContain('[Image: mock-up.png (8×8 pixels)]')
  return images.map(({ inResult }) => inResult)
}

test.each(WIRES)(
  "%s gets the task's image, and those of results where its API takes them",
  async (provider) => {
    const isChat = ['openai-compatible', 'openai', 'openrouter'].includes(provider)
    expect(await sendThree(provider)).toEqual([false, !isChat, !isChat])
  },
)

test.each([
  ['bedrock', 'bedrock:meta.llama4-scripted'],
  ['google', 'google:gemini-2.5-scripted'],
] as const)('%s gets them after the results for %s', async (provider, model) => {
  expect(await sendThree(provider, { model })).toEqual([false, false, false])
})

test.each([
  [400, 'Invalid content type. image_url is only supported by certain models.'],
  [500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'],
  [400, 'this model does not support image input'],
  [400, 'facebook/opt-125m is not a multimodal model'],
  [404, 'No endpoints found that support image input'],
  [400, 'unknown variant `image_url`, expected `text`'],
])('after %i "%s", the model is told, and is not sent another image', async (status, errorMessage) => {
  const model = await serve('openai-compatible', ({ images }) =>
    images.length > 0 ? { status, errorMessage } : 'I cannot see it',
  )
  await model.call({ messages: [attached] }, { imageData })
  await model.call({ messages: [attached] }, { imageData })
  expect(model.requests.map(({ images }) => images.length)).toEqual([1, 0, 0])
  expect(model.requests[2].last).toMatch(
    /mock-up.png .* is not shown: you are a model that cannot see images/,
  )
})

test.each([true, false])('servers say whether their model has vision (%s)', async (vision) => {
  const listed = (entry: object) => () => ({ data: [{ id: 'scripted', ...entry }] })
  const servers = [
    { '/props': () => ({ default_generation_settings: { n_ctx: 9000 }, modalities: { vision } }) },
    {
      '/api/ps': () => ({ models: [] }),
      '/api/show': () => ({ capabilities: [vision ? 'vision' : 'tools'] }),
    },
    { '/api/v0/models': listed({ loaded_context_length: 9000, type: vision ? 'vlm' : 'llm' }) },
    {
      '/v1/models': listed({
        context_length: 9000,
        architecture: { input_modalities: [vision ? 'image' : 'text'] },
      }),
    },
  ]
  for (const paths of servers) {
    const { env } = await serve('openai-compatible', [], { paths })
    expect((await servedModel(env.WAGGLE_MODEL, env))?.hasVision).toBe(vision)
  }
})
