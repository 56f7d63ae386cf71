/** The placeholders that MCP clients fill in a config. Each is expanded or refused, and none is sent as typed. */

const VARIABLE = new RegExp(
  [
    /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/,
    /(?<!\$)\{env:([A-Za-z_]\w*)\}/,
    // $NAME and %NAME% count only as a whole value or token, since a script for `sh -c` has variables of its own.
    /(?<=^|Bearer |Basic |Token |^https?:\S*=)(?:\$([A-Z_][A-Z0-9_]*)|%([A-Z_][A-Z0-9_]+)%)$/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
)

/** Such as ${input:key}, ${{ secrets.KEY }} and {file:key.txt}. The shell's ${NAME:+x} and ${NAME:1} are not. */
const OF_ANOTHER_CLIENT =
  /\$\{(?:(?!env:[A-Za-z_]\w*(?::-|\}))\w+:(?![-=+? ]|\d+[:}])|(?:secrets?|inputs?|env|user_config)\.|\{|\/\})[^}]*\}*|\{file:[^\s"',}]+\}/

/** The first placeholder that cannot be filled. `isScript` is for text in which ${…} may be a program's own syntax. */
export function unfillable(text: string, isScript: boolean): string | undefined {
  const found =
    OF_ANOTHER_CLIENT.exec(text) ?? (isScript ? null : /\$\{[^}]*\}/.exec(text.replace(VARIABLE, '')))
  return found?.[0]
}

export const expandVariables = (text: string, valueOf: (name: string, fallback?: string) => string): string =>
  text.replace(VARIABLE, (_, ...[braced, fallback, prefixed, bare, windows]: (string | undefined)[]) =>
    valueOf(braced ?? prefixed ?? bare ?? windows ?? '', fallback),
  )
