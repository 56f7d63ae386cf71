import type { LanguageModelV2, LanguageModelV3, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import type { Send } from './send.js'

type Callable<Model extends LanguageModelV2 | LanguageModelV3> = Omit<Model, 'doStream' | 'supportedUrls'> &
  Partial<Pick<Model, 'doStream' | 'supportedUrls'>>

/** An AI SDK language model, of specification v2 or v3. It need not stream. */
export type CustomModel = Callable<LanguageModelV2> | Callable<LanguageModelV3>

export function connectCustom(custom: CustomModel): Send {
  // Our requests mean the same in both specifications, and `readReply` reads the replies of both.
  const model = custom as Callable<LanguageModelV3>
  return async (options) => {
    if (model.doStream) return model.doStream(options)
    const { content, finishReason, usage } = await model.doGenerate(options)
    const events = content.map((part, index): LanguageModelV3StreamPart => {
      if (part.type !== 'text' && part.type !== 'reasoning') return part
      const { type, text: delta, providerMetadata } = part
      return { type: `${type}-delta`, id: String(index), delta, providerMetadata }
    })
    return { stream: [...events, { type: 'finish', finishReason, usage }] }
  }
}
