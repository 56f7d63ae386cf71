/** Nobody approves what they cannot see, and Markdown has many ways to leave text out. */

/** Control and invisible characters, except the one that makes an emoji colourful. */
const INVISIBLE = /[^\P{Cc}\n\t]|\p{Cf}|(?!(?<=\p{Emoji})\uFE0F)\p{Default_Ignorable_Code_Point}/gu

export const withInvisibleShown = (text: string): string =>
  text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16) ?? ''}}`)

/** The numbers of a list's items and the language of a code block. */
const MARKUP = /^[ \t>]*(?:\d{1,9}[.)] |(?:`{3,}|~{3,})\w{1,12}$)/gm

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? []

/** The words of the source that its rendering lacks: a link's address, a definition, a table's extra cell. */
export function hiddenWords(source: string, rendered: string): string[] {
  const left = new Map<string, number>()
  for (const word of wordsOf(rendered.replace(MARKUP, ''))) left.set(word, (left.get(word) ?? 0) + 1)
  return wordsOf(source.replace(MARKUP, '')).filter((word) => {
    const times = left.get(word) ?? 0
    left.set(word, times - 1)
    return times <= 0
  })
}
