/** Chat Completions, and most models on Bedrock and Gemini, take an image only in a user's message. */
import { shownImages } from '../../../domain/agent/images.js'
import type { Image, Message, ModelRequest } from '../../../domain/agent/messages.js'

const INTRODUCTION = 'These images belong to the tool results above. They are not from the user.'

/** Moves the images of a reply's results into one message after the last of them, since nothing may come between. */
export function withImagesAfterResults(request: ModelRequest): ModelRequest {
  let waiting: Image[] = []
  const messages = request.messages.flatMap((message, index): Message[] => {
    if (message.role !== 'tool') return [message]
    const images = [...waiting, ...shownImages([message])]
    const isLast = request.messages[index + 1]?.role !== 'tool'
    waiting = isLast ? [] : images
    const result = message.images
      ? { ...message, images: message.images.filter(({ omitted }) => omitted) }
      : message
    return isLast && images.length > 0 ? [result, { role: 'user', text: INTRODUCTION, images }] : [result]
  })
  return { ...request, messages }
}
