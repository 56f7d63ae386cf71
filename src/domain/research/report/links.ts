/** The link that opens a citation's source at its page or passage. */
import { isRow } from '../evidence/rows.js'
import type { CitedQuote } from '../findings.js'

const FRAGMENT_WORDS = 5

/** A report is shared, so it links to no path that would name its author's home folder. */
function relativeUrl(path: string, folder: string): string | undefined {
  const [to = [], from = []] = [path, folder].map((each) => each.split('/').slice(1))
  const differs = from.findIndex((name, depth) => name !== to[depth])
  const shared = differs < 0 ? from.length : differs
  if (shared < 2 && ['home', 'Users'].includes(to[0] ?? '')) return undefined
  return ['.', ...from.slice(shared).map(() => '..'), ...to.slice(shared).map(encodeURIComponent)]
    .join('/')
    .replace(/^\.\/(?=\.\.\/)/, '')
}

/** A browser scrolls to the text that `#:~:text=` names. A row's labels are not in the page, so it gets none. */
function fragmentOf({ quote, source, location, query }: CitedQuote): string {
  const page = /^, page (\d+)/.exec(source.slice(location.length))?.[1]
  if (page !== undefined) return `#page=${page}`
  if (query !== undefined || isRow(quote) || (location.startsWith('/') && !/\.x?html?$/i.test(location)))
    return ''
  const [first = [], ...others] = quote
    .split('\n')
    .filter(Boolean)
    .map((line) => line.trim().split(/\s+/))
  const last = others.at(-1) ?? first.slice(FRAGMENT_WORDS)
  const ends =
    others.length === 0 && last.length < FRAGMENT_WORDS
      ? [first]
      : [first.slice(0, FRAGMENT_WORDS), last.slice(-FRAGMENT_WORDS)]
  return `#:~:text=${ends.map((words) => encodeURIComponent(words.join(' ').toWellFormed()).replaceAll('-', '%2D')).join(',')}`
}

export function linkTo(quoted: CitedQuote, folder: string | undefined): string | undefined {
  const { location } = quoted
  const isWeb = /^https?:\/\//i.test(location) && URL.canParse(location)
  const base = isWeb
    ? new URL(location).href.replace(/#.*/, '')
    : location.startsWith('/') && folder !== undefined && relativeUrl(location, folder)
  return base ? base + fragmentOf(quoted) : undefined
}
