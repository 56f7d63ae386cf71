import { proxyVariables } from '../support/environment.js'
import setUpTemporal from '../support/global-setup.js'
import { startLlamaServer } from './llama-server.js'

const MODEL_SETTING =
  /^(WAGGLE_(MODEL|BASE_URL|API_KEY|EFFORT)|(ANTHROPIC|OPENAI|GEMINI|GOOGLE|AZURE|AWS|OPENROUTER|OLLAMA)_)/

const NO_MODEL =
  'The live tests need a real model. Set WAGGLE_MODEL, or set WAGGLE_LIVE_GGUF to a GGUF file and put llama-server on the PATH. CONTRIBUTING.md says how to get both.'

/** The usual set-up, and a real model in WAGGLE_MODEL. */
export default async function setUp() {
  const { WAGGLE_MODEL, WAGGLE_LIVE_GGUF } = process.env
  if (!WAGGLE_MODEL && !WAGGLE_LIVE_GGUF) throw new Error(NO_MODEL)

  // The usual set-up clears these.
  const given = Object.fromEntries(Object.entries(process.env).filter(([name]) => MODEL_SETTING.test(name)))
  const proxy = proxyVariables()
  const server = WAGGLE_MODEL ? undefined : await startLlamaServer(WAGGLE_LIVE_GGUF)
  globalThis.stopLiveModel = server?.stop
  await setUpTemporal()
  Object.assign(process.env, given, proxy, server?.env)
}
