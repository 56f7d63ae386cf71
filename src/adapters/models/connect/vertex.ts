/** Gemini and Claude on Google Vertex. */
import { isVertexExpress, vertexLocation, vertexProject } from '../addresses.js'
import { googleClient } from '../credentials.js'
import { claude } from './claude.js'
import { gemini } from './gemini.js'
import { sdkSettings, type Connector } from './send.js'

export const vertex: Connector = async (target) => {
  const { modelId, env } = target
  const isExpress = isVertexExpress(env, modelId)
  const settings = isExpress
    ? sdkSettings(target)
    : {
        ...sdkSettings(target),
        // An empty key keeps the SDK from looking in process.env.
        apiKey: '',
        project: vertexProject(env),
        location: vertexLocation(env),
        googleAuthOptions: { authClient: await googleClient(env) },
      }
  if (modelId.startsWith('claude')) {
    const { createVertexAnthropic } = await import('@ai-sdk/google-vertex/anthropic')
    return claude(createVertexAnthropic(settings)(modelId), 'auto')
  }
  const { createVertex } = await import('@ai-sdk/google-vertex')
  return gemini(target, (fetch) => createVertex({ ...settings, fetch })(modelId))
}
