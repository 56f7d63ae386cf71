/** Cuts never leave half of a surrogate pair, which providers reject. */
const start = (text: string, length: number): string => text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')
const end = (text: string, length: number): string => text.slice(-length).replace(/^[\uDC00-\uDFFF]/, '')

export const clip = (text: string, limit: number): string =>
  text.length <= limit ? text : `${start(text, limit - 1)}…`

/** Collapses white space and control characters. Only the start of a huge text is scanned. */
export const oneLine = (text: string, limit = Infinity): string =>
  clip(
    start(text.trimStart(), limit * 8)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
    limit,
  )

/** Keeps the start and the end of a long text, which in a command's output usually matter most. */
export function excerpt(text: string, limit: number, hint = ''): string {
  if (text.length <= limit) return text
  const [head, tail] = [start(text, limit / 2), end(text, limit / 2)]
  const gap = `${text.length - head.length - tail.length} characters left out. ${hint}`.trim()
  return `${head}\n[${gap}]\n${tail}`
}

/** A text file as if it had been saved with no BOM and with LF line ends. */
export const plainText = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')

export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`

/** Quotes an argument, if needed, so that it is safe to paste into a shell. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`

export const paragraphs = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join('\n\n')

/** The first `max` items, and then "and N more" if any are left out. */
export const truncateList = (items: string[], max: number): string[] =>
  items.length > max ? [...items.slice(0, max), `and ${items.length - max} more`] : items

export const shortList = (items: string[], separator = ', ', max = 10): string =>
  truncateList(items, max).join(separator)
