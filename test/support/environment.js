const USERS_OWN = /^(WAGGLE|TEMPORAL|ANTHROPIC|OPENAI|GOOGLE|GEMINI|OLLAMA)_|_API_KEY$/

/** Keeps the developer's keys, models, store and server out of the tests. */
export function clearUserSettings() {
  for (const name of Object.keys(process.env)) if (USERS_OWN.test(name)) delete process.env[name]
}
