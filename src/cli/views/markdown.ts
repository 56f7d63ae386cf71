import { bold, cyan, dim, magenta } from './style.js'

const FENCE = /^\s*(```|~~~)/

const inline = (line: string): string =>
  line
    .replace(/^\s*(?:[-*+]|\d+[.)])(?= )/, dim)
    .replace(/`[^`]+`|\*\*[^*]+\*\*/g, (span) => (span.startsWith('`') ? cyan(span) : bold(span)))

/** Only adds colour. A Markdown renderer would hide comments and link targets, which the agent also acts on. */
export function highlight(markdown: string, wrapProse = (line: string) => line): string {
  let inCode = false
  return markdown
    .trimEnd()
    .split('\n')
    .map((line) => {
      if (FENCE.test(line)) {
        inCode = !inCode
        return dim(line)
      }
      if (inCode) return cyan(line)
      return /^#{1,6} /.test(line) ? bold(magenta(line)) : wrapProse(inline(line))
    })
    .join('\n')
}
