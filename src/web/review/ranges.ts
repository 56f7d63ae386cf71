/** Passages of a plan as ranges of the page. */
import { clip, excerpt, oneLine } from '../../domain/text.js'
import type { Passage } from './draft.js'

const BLOCKS = 'h2, h3, h4, h5, h6, p, li, tr, pre:not(.source), .source > span'
const MAX_QUOTE_CHARS = 1000

const blockAround = (node: Node) => (node instanceof Element ? node : node.parentElement)?.closest(BLOCKS)

/** The part of the browser's selection that lies in `root`. A triple click ends past the last paragraph. */
export function selectedIn(root: Element): Range | undefined {
  const selection = getSelection()
  const range = selection?.rangeCount ? selection.getRangeAt(0).cloneRange() : undefined
  if (!range || !root.contains(range.startContainer)) return undefined
  if (!root.contains(range.endContainer)) range.setEnd(root, root.childNodes.length)
  return range.toString().trim() === '' ? undefined : range
}

/** The paragraph, item or row next to `from`. With none, the first that is in view. */
export function step(root: Element, from: Range | undefined, by: 1 | -1): Range | undefined {
  const blocks = [...root.querySelectorAll(BLOCKS)].filter(
    (block) => block.textContent.trim() !== '' && !block.querySelector(':scope > p'),
  )
  const current = from && blockAround(from.startContainer)
  const block = current
    ? (blocks[blocks.indexOf(current) + by] ?? current)
    : blocks.find((each) => each.getBoundingClientRect().top >= 0)
  if (!block) return undefined
  block.scrollIntoView({ block: 'nearest' })
  const range = new Range()
  range.selectNodeContents(block)
  return range
}

export function passageOf(root: Element, range: Range): Passage {
  const selected = range.toString().trim()
  const quote = oneLine(excerpt(selected, MAX_QUOTE_CHARS))
  const around = oneLine(blockAround(range.commonAncestorContainer)?.textContent ?? '')
  const isAmbiguous = root.textContent.split(selected).length > 2 && around.length > quote.length
  return { quote, within: isAmbiguous ? clip(around, 200) : undefined }
}

const patternOf = (text: string): RegExp =>
  new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll(' ', '\\s+'), 'g')

/** Undefined where this view of the plan lacks the passage. */
export function rangeOf(root: Element, { quote, within }: Passage): Range | undefined {
  const pattern = patternOf(quote)
  if (within) pattern.lastIndex = patternOf(within.replace(/…$/, '')).exec(root.textContent)?.index ?? 0
  const found = pattern.exec(root.textContent)
  if (!found) return undefined
  const [start, end] = [found.index, found.index + found[0].length]
  const range = new Range()
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT)
  for (let offset = 0; offset < end && texts.nextNode();) {
    const text = texts.currentNode as Text
    if (offset <= start && start < offset + text.length) range.setStart(text, start - offset)
    if (end <= offset + text.length) range.setEnd(text, end - offset)
    offset += text.length
  }
  return range
}

/** Marks ranges for `::highlight(name)`, where the browser has that. Gives the function that takes the marks away. */
export function highlight(name: string, given: (Range | undefined)[]): (() => void) | undefined {
  if (typeof Highlight === 'undefined') return undefined
  const ranges = given.filter((range) => range !== undefined)
  const marks = CSS.highlights.get(name) ?? new Highlight()
  CSS.highlights.set(name, marks)
  for (const range of ranges) marks.add(range)
  return () => ranges.forEach((range) => marks.delete(range))
}
