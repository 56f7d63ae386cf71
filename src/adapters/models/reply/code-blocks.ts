const blank = (text: string): string => ' '.repeat(text.length)

export const withoutInlineCode = (text: string): string => text.replace(/(?<!`)`[^`\n]+`(?!`)/g, blank)

/** A reply's fenced blocks, and the reply with all its code blanked out, at the same positions. */
export function splitCode(text: string): { outsideCode: string; blocks: string[] } {
  const blocks: string[][] = []
  let fence: string | undefined
  const lines = text.split('\n').map((line) => {
    const [, mark, rest = ''] = /^ *(`{3,}|~{3,})([^]*)/.exec(line) ?? []
    if (fence === undefined) {
      if (mark === undefined) return withoutInlineCode(line)
      fence = mark
      blocks.push([])
    } else if (mark?.startsWith(fence) && rest.trim() === '') fence = undefined
    else blocks.at(-1)?.push(line)
    return blank(line)
  })
  return { outsideCode: lines.join('\n'), blocks: blocks.map((block) => block.join('\n')) }
}
