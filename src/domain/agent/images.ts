/** Which of a conversation's images a request shows, and what the model is told of the others. */
import { paragraphs } from '../text.js'
import type { Image, Message } from './messages.js'

/** Bedrock's limits for one image. In base64 that size is also Anthropic's 5 MB. */
export const MAX_IMAGE_BYTES = 3_750_000
export const MAX_IMAGE_SIDE = 8000
export const MAX_ATTACHED = 10
/** Gemini takes requests of 20 MB, and base64 adds a third. */
export const MAX_REQUEST_IMAGE_BYTES = 12_000_000
/** Bedrock's limit. Past it, Anthropic also takes only smaller images. */
const MAX_REQUEST_IMAGES = 20
const SHARE_OF_WINDOW = 1 / 3

/** Anthropic's formula, which is above most others. Providers scale a larger image down to at most this. */
const PIXELS_PER_TOKEN = 750
const MAX_IMAGE_TOKENS = 4800

const tokensOf = ({ width, height }: Image): number =>
  Math.min(Math.ceil((width * height) / PIXELS_PER_TOKEN), MAX_IMAGE_TOKENS)

const sum = (images: Image[], measure: (image: Image) => number): number =>
  images.reduce((total, image) => total + measure(image), 0)

export const bytesOfImages = (images: Image[]): number => sum(images, ({ bytes }) => bytes)

export const imagesIn = (messages: Message[]): Image[] =>
  messages.flatMap((message) => (message.role === 'assistant' ? [] : (message.images ?? [])))

export const shownImages = (messages: Message[]): Image[] =>
  imagesIn(messages).filter(({ omitted }) => !omitted)

/** The messages that came after the model's last reply. */
export const unreadMessages = (messages: Message[]): Message[] =>
  messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)

export const imageTokens = (messages: Message[]): number => sum(shownImages(messages), tokensOf)

/** Marks each image with the reason, if any, why it is not sent. A message that does not change is not copied. */
export const withOmitted = (messages: Message[], why: (image: Image) => Image['omitted']): Message[] =>
  messages.map((message) =>
    message.role === 'assistant' || !message.images?.some((image) => why(image) !== image.omitted)
      ? message
      : { ...message, images: message.images.map((image) => ({ ...image, omitted: why(image) })) },
  )

/** The messages between one reply and the next. */
function betweenReplies(messages: Message[]): Message[][] {
  const groups: Message[][] = [[]]
  for (const message of messages)
    if (message.role === 'assistant') groups.push([])
    else if (message.images) groups.at(-1)?.push(message)
  return groups.filter((group) => group.length > 0)
}

/**
 * Keeps the images within providers' limits and a share of the window. The agent's own go before the user's, oldest
 * first. They go many at a time, since each change to an earlier message costs the prompt cache.
 */
export function fitImages(messages: Message[], window: number): Message[] {
  const groups = betweenReplies(messages)
  if (groups.length === 0) return messages
  const fits = (images: Image[], share = 1) =>
    images.length <= MAX_REQUEST_IMAGES * share &&
    bytesOfImages(images) <= MAX_REQUEST_IMAGE_BYTES * share &&
    sum(images, tokensOf) <= window * SHARE_OF_WINDOW * share
  const attached = new Set(imagesIn(messages.filter(({ role }) => role === 'user')))
  const omitted = new Map<Image, Image['omitted']>()
  let earlier: Image[] = []

  function makeRoom(added: Image[], candidates: Image[], share: number) {
    for (const image of candidates) {
      if (fits([...earlier, ...added], share)) return
      earlier = earlier.filter((each) => each !== image)
      omitted.set(image, 'old')
    }
  }

  for (const group of groups) {
    const added: Image[] = []
    for (const image of imagesIn(group))
      if (fits([...added, image])) added.push(image)
      else omitted.set(image, 'noRoom')
    const own = earlier.filter((image) => !attached.has(image))
    if (!fits([...earlier, ...added])) makeRoom(added, own, 1 / 2)
    makeRoom(added, earlier, 1)
    earlier.push(...added)
  }
  return withOmitted(messages, (image) => omitted.get(image))
}

/** The images that a run which continues the conversation may still show. The user's cannot be read again. */
export const imagesToKeep = (messages: Message[]): Image[] =>
  fitImages(messages, Infinity).flatMap((message) =>
    (message.role === 'user' ? imagesIn : shownImages)([message]),
  )

const DO_NOT_GUESS = 'Do not describe it or guess what it shows, and tell the user that you did not see it.'

const WHY_OMITTED: Record<NonNullable<Image['omitted']>, string> = {
  old: 'is no longer shown, to leave room for newer ones. Read its file again if you need it.',
  noRoom: `is not shown: there is no room for it in this request. Fewer or smaller images may fit. ${DO_NOT_GUESS}`,
  noVision: `is not shown: you are a model that cannot see images. ${DO_NOT_GUESS}`,
  refused: `is not shown: the model's server refused it, so it may be damaged or of a kind that is not supported. ${DO_NOT_GUESS}`,
}

export const describeImage = ({ name, width, height }: Image): string => `${name} (${width}×${height} pixels)`

/** Names the user's images in the text, and replaces each omitted image with the reason. */
export function withImageNotes(message: Message): Message {
  if (message.role === 'assistant' || !message.images) return message
  const notes = message.images.map((image) =>
    image.omitted
      ? `[The image ${describeImage(image)} ${WHY_OMITTED[image.omitted]}]`
      : message.role === 'user' && `[Image: ${describeImage(image)}]`,
  )
  return { ...message, text: paragraphs(message.text, ...notes), images: shownImages([message]) }
}
