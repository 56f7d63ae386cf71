import type { Content } from '../document.js'
import { TextBuilder } from './text-builder.js'

const FENCE = /^(`{3,}[^`]*$|~~~)/
const RULE = /^(?:-{3,}|={3,}|\^{3,}|\*{3,}|_{3,}|#{3,}|\+{3,}|(?=.*-\s*\|)[\s:|-]+)$/
const STANDS_ALONE = /^(#{1,6}\s|\|)/
const BULLET = /^[-*+•]\s/
const NUMBERED = /^\d{1,3}[.)]\s/
/** No editor wraps at more than this, so a longer line is a whole paragraph. */
const MAX_WRAP_WIDTH = 200

/** Markdown and plain text. The words stay as they are written, so a quote can be searched for in the file. */
export function readText(source: string): Content {
  const builder = new TextBuilder('line')
  const lines = source.split('\n').map((line) => line.trim())
  let inCode = false
  let inList = false
  let title: string | undefined
  for (const [index, line] of lines.entries()) {
    const previous = lines[index - 1] ?? ''
    if (FENCE.test(line)) inCode = !inCode
    if (line === '' || FENCE.test(line) || RULE.test(line)) {
      if (line.startsWith('===') && previous && !inCode) title ??= previous
      inList = false
      builder.join('paragraph')
    } else if (inCode) {
      builder.join('line').add(line, index + 1)
    } else {
      title ??= /^(?:#|title:)\s+["']?(.*[^"'])/.exec(line)?.[1]
      // A wrapped sentence may well go on with "12. ", so a number starts an item only where a list is likely.
      const isItem: boolean =
        BULLET.test(line) || (NUMBERED.test(line) && (inList || !previous || /^1\D/.test(line)))
      inList ||= isItem
      const alone = STANDS_ALONE.test(line)
      builder.join(isItem || alone ? 'paragraph' : 'wrap')
      builder.add(previous.startsWith('>') ? line.replace(/^>\s*/, '') : line, index + 1)
      if (alone || line.length > MAX_WRAP_WIDTH) builder.join('paragraph')
    }
  }
  return { ...builder.content(), title }
}
