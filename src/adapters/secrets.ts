import { escape, unescape } from 'node:querystring'

export type Env = Record<string, string | undefined>

const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|PAT|CREDENTIALS?|AUTH)(_|$)|PGPASSWORD/i
const URL_PASSWORD = /\b[a-z][a-z0-9+.-]*:\/\/[^\s/:@]*:([^\s/@]+)@/i
// As in `?password=…` or `Server=db;Password=…`.
const FIELD_PASSWORD = /(?:^|[?&;\s])password=([^\s&;]+)/i

// Hiding shorter values, such as "true" or "local", would hide ordinary words.
const MIN_SECRET_CHARS = 8

const HEADERS_NAME = /^(WAGGLE_\w+|ANTHROPIC_CUSTOM)_HEADERS$/
// Hiding their values would hide "application/json" in every file that an agent reads.
const PLAIN_HEADER = /^(accept(-\w+)?|content-type)\s*:/i

function headerValues(name: string, lines: string): string[] {
  return lines
    .split('\n')
    .map((line) => line.trim())
    .map((line) => (name === 'WAGGLE_FETCH_HEADERS' ? line.replace(/^\S*[^\s:]\s+/, '') : line))
    .filter((header) => !PLAIN_HEADER.test(header))
    .map((header) => header.replace(/^[^:]*:\s*/, ''))
}

/** A proxy's address may lack its scheme, and its user may be a token. */
function proxyCredentials(address: string): string[] {
  const login = /^(?:\w+:\/\/)?(.*)@/.exec(address.trim())?.[1]
  if (!login) return []
  const sent = Buffer.from(unescape(login.includes(':') ? login : `${login}:`)).toString('base64')
  return [login, login.slice(login.indexOf(':') + 1), sent]
}

function secretsIn(name: string, value: string): string[] {
  if (HEADERS_NAME.test(name)) return headerValues(name, value)
  if (/^(https?|all)_proxy$/i.test(name)) return proxyCredentials(value)
  // Git reads GIT_CONFIG_KEY_n beside GIT_CONFIG_COUNT, and fails when one is missing.
  if (SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_KEY_')) return [value]
  return (URL_PASSWORD.exec(value) ?? FIELD_PASSWORD.exec(value))?.slice(1) ?? []
}

/** Whether a value is the path of a secret, not the secret. Amazon's keys are base64, which may look like a path. */
const isPath = (name: string, value: string): boolean =>
  /^\/[\w.-]+\/[\w./-]+$/.test(value) && !/^AWS_(?!.*_FILE$)|_HEADERS$/.test(name)

/** The environment for a command: no variable that is named like a secret or holds a password. */
export function withoutSecrets(env: Env): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(
      (entry): entry is [string, string] =>
        entry[1] !== undefined && secretsIn(entry[0], entry[1]).length === 0,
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
    .flatMap(([name, value]) => secretsIn(name, value ?? '').map((secret) => ({ name, secret })))
    .filter(({ name, secret }) => secret.length >= MIN_SECRET_CHARS && !isPath(name, secret))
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
