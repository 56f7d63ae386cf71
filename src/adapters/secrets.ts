import { escape, unescape } from 'node:querystring'

export type Env = Record<string, string | undefined>

const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|PAT|CREDENTIALS?|AUTH)(_|$)|PGPASSWORD/i
const URL_PASSWORD = /\b[a-z][a-z0-9+.-]*:\/\/[^\s/:@]*:([^\s/@]+)@/i
// As in `?password=…` or `Server=db;Password=…`.
const FIELD_PASSWORD = /(?:^|[?&;\s])password=([^\s&;]+)/i

// Hiding shorter values, such as "true" or "local", would hide ordinary words.
const MIN_SECRET_CHARS = 8

function secretIn(name: string, value: string): string | undefined {
  // Git reads GIT_CONFIG_KEY_n beside GIT_CONFIG_COUNT, and fails when one is missing.
  if (SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_KEY_')) return value
  return (URL_PASSWORD.exec(value) ?? FIELD_PASSWORD.exec(value))?.[1]
}

/** The environment for a command: no variable that is named like a secret or holds a password. */
export function withoutSecrets(env: Env): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(
      (entry): entry is [string, string] =>
        entry[1] !== undefined && secretIn(entry[0], entry[1]) === undefined,
    ),
  )
}

/** The forms in which a secret may be echoed: as is, without its scheme, URL-encoded, and JSON-escaped. */
function spellingsOf(secret: string): string[] {
  const bare = secret.trim().replace(/^(Bearer|Basic|Token) /i, '')
  return [
    ...new Set([
      secret,
      bare,
      unescape(bare),
      escape(bare.toWellFormed()),
      JSON.stringify(bare).slice(1, -1),
    ]),
  ]
}

const secretsOf = (env: Env) =>
  Object.entries(env)
    .map(([name, value]) => ({ name, secret: secretIn(name, value ?? '') ?? '' }))
    // A value that starts with a slash is the path of a secret, not the secret.
    .filter(({ secret }) => secret.length >= MIN_SECRET_CHARS && !/^\/[\w.-]+\/[\w./-]+$/.test(secret))
    .flatMap(({ name, secret }) => spellingsOf(secret).map((spelling) => ({ name, secret: spelling })))
    .filter(({ secret }) => secret.length >= MIN_SECRET_CHARS)
    .sort((a, b) => b.secret.length - a.secret.length)

/** Makes a function that replaces the environment's secrets in a text with their names. */
export function redactor(env: Env): (text: string) => string {
  const secrets = secretsOf(env)
  return (text) =>
    secrets.reduce((rest, { name, secret }) => rest.replaceAll(secret, `[${name} hidden]`), text)
}

/** A copy as JSON would make it, with each text passed through `redact`. */
export const withoutSecretsIn = <Value extends object>(
  value: Value,
  redact: (text: string) => string,
): Value =>
  JSON.parse(JSON.stringify(value), (_, each: unknown) =>
    typeof each === 'string' ? redact(each) : each,
  ) as Value

/** A redactor for streamed text. It buffers a tail that could be the start of a secret. */
export function streamRedactor(env: Env): { push(chunk: string): string; end(): string } {
  const secrets = secretsOf(env).map(({ secret }) => secret)
  const redact = redactor(env)
  let buffered = ''
  const mayStartSecret = (at: number) =>
    secrets.some((secret) => buffered.length - at < secret.length && secret.startsWith(buffered.slice(at)))
  return {
    push(chunk) {
      buffered += chunk
      let cut = 0
      // Skip over a whole secret, so that it is never split.
      while (cut < buffered.length && !mayStartSecret(cut))
        cut += secrets.find((secret) => buffered.startsWith(secret, cut))?.length ?? 1
      const ready = buffered.slice(0, cut)
      buffered = buffered.slice(cut)
      return redact(ready)
    },
    end: () => redact(buffered),
  }
}
