const USERS_OWN =
  /^(?!WAGGLE_SCREENSHOTS$)(WAGGLE|TEMPORAL|ANTHROPIC|OPENAI|GOOGLE|GEMINI|OLLAMA|AZURE|AWS)_|_API_KEY$/
const PROXY = /^(https?|no)_proxy$/i

/** The developer's proxy, which downloads and real models need. */
export const proxyVariables = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => PROXY.test(name)))

/** Keeps the developer's keys, models, proxy, store and server out of the tests. */
export function clearUserSettings() {
  for (const name of Object.keys(process.env))
    if (USERS_OWN.test(name) || PROXY.test(name)) delete process.env[name]
}
