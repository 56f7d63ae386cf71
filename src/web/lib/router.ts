/** The page's addresses are in the fragment, so the server has one page to serve. */
import { createStore } from './store.js'

function decode(part: string): string {
  try {
    return decodeURIComponent(part)
  } catch {
    return part
  }
}

const parse = (): string[] => location.hash.replace(/^#\/?/, '').split('/').filter(Boolean).map(decode)

/** The parts of the address: `#/runs/ID/diff` is `['runs', 'ID', 'diff']`. */
export const route = createStore(parse())
addEventListener('hashchange', () => route.set(parse()))

export const linkTo = (...parts: string[]): string => `#/${parts.map(encodeURIComponent).join('/')}`

export const goTo = (...parts: string[]): void => location.assign(linkTo(...parts))
