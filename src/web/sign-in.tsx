import { useState } from 'preact/hooks'
import { signIn } from './lib/token.js'

/** Stays at the address that was asked for, so that a notification's link still leads to its item. */
export function SignIn() {
  const [text, setText] = useState('')
  const [hasTried, setHasTried] = useState(sessionStorage.getItem('waggle.tried') !== null)
  function submit(event: Event): void {
    event.preventDefault()
    sessionStorage.setItem('waggle.tried', '')
    setHasTried(true)
    const given = /(?:^|#token=)([\w-]+)$/.exec(text.trim())?.[1]
    if (given) signIn(given)
  }
  return (
    <form class="card stack sign-in" onSubmit={submit}>
      <h1>Open Waggle’s link</h1>
      <p>
        This browser has no valid token. Open the link that <code>waggle serve</code> printed, or paste it
        here.
      </p>
      {hasTried && (
        <p class="callout bad" role="alert">
          That was not this server’s token.
        </p>
      )}
      <label class="stack tight">
        Link or token
        <input
          type="password"
          autocomplete="off"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <div>
        <button class="primary">Open</button>
      </div>
    </form>
  )
}
