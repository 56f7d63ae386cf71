import type { Content } from '../document.js'
import { Prose } from './prose.js'

const FENCE = /^(```|~~~)/
const RULE = /^([-=~^*_#+])\1{2,}$|^\|?[\s:|-]*-\s*\|[\s:|-]*$/
const STANDS_ALONE = /^(#{1,6}\s|\|)/
const BULLET = /^[-*+•]\s/
const NUMBERED = /^\d{1,3}[.)]\s/
/** No editor wraps at more than this, so a longer line is a whole paragraph. */
const WIDEST_WRAP = 200

/** Markdown and plain text. The words stay as they are written, so a quote can be searched for in the file. */
export function readText(source: string): Content {
  const prose = new Prose('line')
  const lines = source.split('\n').map((line) => line.trim())
  let inCode = false
  let inList = false
  let title: string | undefined
  for (const [index, line] of lines.entries()) {
    const previous = lines[index - 1] ?? ''
    if (FENCE.test(line)) inCode = !inCode
    if (line === '' || FENCE.test(line) || RULE.test(line.slice(0, WIDEST_WRAP))) {
      if (line.startsWith('===') && previous && !inCode) title ??= previous
      inList = false
      prose.join('paragraph')
    } else if (inCode) {
      prose.join('line').add(line, index + 1)
    } else {
      title ??= /^(?:#|title:)\s+["']?(.*[^"'])/.exec(line)?.[1]
      // A wrapped sentence may well go on with "12. ", so a number starts an item only where a list is likely.
      const isItem: boolean =
        BULLET.test(line) || (NUMBERED.test(line) && (inList || !previous || /^1\D/.test(line)))
      inList ||= isItem
      const alone = STANDS_ALONE.test(line)
      prose.join(isItem || alone ? 'paragraph' : 'wrap')
      prose.add(previous.startsWith('>') ? line.replace(/^>\s*/, '') : line, index + 1)
      if (alone || line.length > WIDEST_WRAP) prose.join('paragraph')
    }
  }
  return { ...prose.content(), title }
}
