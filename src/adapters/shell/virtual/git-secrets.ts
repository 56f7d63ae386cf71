/** Hides the credentials that git's settings can hold. */
const HIDDEN = '[hidden]'

/** Judged by the last part of a setting's name. A credential helper is often a script with a token in it. */
const SECRET_NAME = /(token|pass(word|wd|phrase)?|secret|header|cookie|key|helper|auth)[^.]*$/i

/** Over HTTP, a token often stands in place of the user's name. */
const withoutUrlCredentials = (text: string): string =>
  text
    .replace(/(https?:\/\/)[^\s/]+@/gi, `$1${HIDDEN}@`)
    .replace(/(:\/\/[^\s/:@]+:)[^\s/]+@/g, `$1${HIDDEN}@`)
    .replace(/([?&][\w-]*(token|key|password)=)[^\s&]+/gi, `$1${HIDDEN}`)

/** Hides them in the output of `git remote`, or of `git config`. `setting` is the name whose bare value was asked for. */
export function withoutCredentials(output: string, setting?: string): string {
  if (setting !== undefined && SECRET_NAME.test(setting)) return output && `${HIDDEN}\n`
  return withoutUrlCredentials(output).replace(
    /^((?:\w+\t)?[\w-]+\.[^\s=]+)([= ]).+$/gm,
    (line, name: string, sign: string) => (SECRET_NAME.test(name) ? `${name}${sign}${HIDDEN}` : line),
  )
}
