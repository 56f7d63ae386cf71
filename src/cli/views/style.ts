/** Views always add colour. `forStream` strips it for a stream that does not support it. */
import { stripVTControlCharacters, styleText } from 'node:util'

const styled = (format: Parameters<typeof styleText>[0]) => (text: string) =>
  text.replace(/.+/g, (line) => styleText(format, line, { validateStream: false }))

export const bold = styled('bold')
export const dim = styled('dim')
export const red = styled('red')
export const green = styled('green')
export const yellow = styled('yellow')
export const cyan = styled('cyan')
export const magenta = styled('magenta')

const BAR_WIDTH = 20

/** `fraction` is from 0 to 1. */
export function bar(fraction: number): string {
  const full = Math.round(fraction * BAR_WIDTH)
  return `${cyan('█'.repeat(full))}${dim('░'.repeat(BAR_WIDTH - full))}`
}

export const forStream = (stream: NodeJS.WriteStream, text: string): string =>
  stream.isTTY && stream.hasColors() ? text : stripVTControlCharacters(text)

export const indent = (text: string, prefix = '  '): string =>
  text
    .split('\n')
    .map((line) => `${prefix}${line}`.trimEnd())
    .join('\n')

export const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n')

/** Aligned name and value lines. Entries with no value are left out. */
export function factLines(facts: Record<string, string | undefined>): string {
  const known = Object.entries(facts).filter(([, value]) => value)
  const width = Math.max(10, ...known.map(([name]) => name.length))
  return known.map(([name, value = '']) => `  ${dim(name.padEnd(width))} ${value}`).join('\n')
}
