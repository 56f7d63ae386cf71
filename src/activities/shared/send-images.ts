/** Adds the stored images to a request, and leaves out those that the model cannot see or its server refuses. */
import { isAboutImages } from '../../adapters/models/failures.js'
import { servedModel } from '../../adapters/models/window.js'
import { storedImage } from '../../adapters/store/images.js'
import { imagesIn, shownImages, unreadMessages, withOmitted } from '../../domain/agent/images.js'
import type { Image, Message, ModelReply } from '../../domain/agent/messages.js'
import { StepError } from '../../domain/errors.js'
import type { Step } from '../step/context.js'

interface Sending {
  model: string
  messages: Message[]
  /** `imageData` is base64, by hash. */
  send: (messages: Message[], imageData?: ReadonlyMap<string, string>) => Promise<ModelReply>
  /** Takes what the user should know, once for each subject. */
  notify: (subject: string, message: string) => void
}

export const noVisionNotice = (model: string): string =>
  `${model} cannot see images, so it was told of them and not shown them. Choose a model with vision to have them read.`

const namesOf = (images: Image[]): string => [...new Set(images.map(({ name }) => name))].join(', ')

const omitting = (messages: Message[], images: Image[], why: Image['omitted']): Message[] =>
  withOmitted(messages, (image) => image.omitted ?? (images.includes(image) ? why : undefined))

/** A 413 is about bytes, which a compaction does not take from the task's own images. */
const mayBeOfAnImage = (error: unknown): error is StepError =>
  error instanceof StepError && (error.reason === 'bad_request' || error.message.includes('(HTTP 413'))

/**
 * The sets of images to try without, in order. No provider says reliably which image it refused. The earlier ones
 * come first, since a server that takes only a few would otherwise never get a new one.
 */
function suspects(messages: Message[], refusal: StepError): { images: Image[]; why: Image['omitted'] }[] {
  const [unread, all] = [shownImages(unreadMessages(messages)), shownImages(messages)]
  const earlier = all.filter((image) => !unread.includes(image))
  const each = isAboutImages(refusal.message) && unread.length > 1 ? unread.map((image) => [image]) : []
  const refused = [...each, unread, earlier.length > 0 && unread.length > 0 ? all : []]
  return [
    { images: earlier, why: 'old' as const },
    ...refused.map((images) => ({ images, why: 'refused' as const })),
  ].filter(({ images }) => images.length > 0)
}

async function sendWithoutRefused(
  refusal: StepError,
  { model, messages, send, notify }: Sending,
  { store, uid }: Step,
): Promise<ModelReply> {
  for (const { images, why } of suspects(messages, refusal)) {
    const reply = await send(omitting(messages, images, why)).catch((error: unknown) => {
      if (!mayBeOfAnImage(error)) throw error
    })
    if (!reply) continue
    for (const image of images) {
      const entry = storedImage(store, uid, image)
      // The reply is paid for, and a lost mark costs only another refusal.
      await entry
        .require()
        .then(({ base64, omittedFor }) =>
          entry.write({ base64, omittedFor: { ...omittedFor, [model]: why } }),
        )
        .catch(() => undefined)
    }
    const cause = /\((.*)\)/s.exec(refusal.message)?.[1] ?? refusal.message
    const names = namesOf(images)
    notify(
      why === 'old' ? 'old' : `refused ${names}`,
      `${model} refused a request with ${names} (${cause}), and goes on without it.`,
    )
    return reply
  }
  throw refusal
}

export async function sendWithImages(sending: Sending, step: Step): Promise<ModelReply> {
  const { model, messages, send, notify } = sending
  const { store, uid, settings, env } = step
  if (imagesIn(messages).length === 0) return send(messages)
  const hasVision = settings.modelInfo?.[model]?.vision ?? (await servedModel(model, env))?.hasVision
  if (hasVision === false) {
    notify('vision', noVisionNotice(model))
    return send(withOmitted(messages, () => 'noVision'))
  }
  const unfit = namesOf(imagesIn(unreadMessages(messages)).filter(({ omitted }) => omitted === 'noRoom'))
  if (unfit)
    notify(
      `room ${unfit}`,
      `${model} was not shown ${unfit}, for want of room in its request. Use fewer or smaller images.`,
    )

  const entries = await Promise.all(
    shownImages(messages).map(
      async (image) => [image.hash, await storedImage(store, uid, image).read()] as const,
    ),
  )
  const stored = new Map(entries)
  const usable = withOmitted(messages, ({ omitted, hash }) => {
    if (omitted) return omitted
    // A follow-up copies only the images that were still shown.
    if (!stored.get(hash)) return 'old'
    return stored.get(hash)?.omittedFor?.[model]
  })
  const imageData = new Map(entries.map(([hash, entry]) => [hash, entry?.base64 ?? '']))
  const withData = { ...sending, messages: usable, send: (each: Message[]) => send(each, imageData) }
  return withData.send(usable).catch((error: unknown) => {
    if (!mayBeOfAnImage(error)) throw error
    return sendWithoutRefused(error, withData, step)
  })
}
