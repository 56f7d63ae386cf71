import { createStore } from './store.js'

const KEY = 'waggle.token'

/** Null until the user has opened the printed link, and after the server has refused the token. */
export const token = createStore(localStorage.getItem(KEY))

export function signIn(given: string): void {
  localStorage.setItem(KEY, given)
  token.set(given)
}

/** Takes the token out of the address bar, so that it is in no bookmark or screenshot. */
export function takeTokenFromLink(): void {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1]
  if (given === undefined) return
  signIn(given)
  location.replace('#/')
}

// A tab that waits for the token gets it when the link is opened in another.
addEventListener('storage', ({ key, newValue }) => {
  if (key === KEY) token.set(newValue)
})
