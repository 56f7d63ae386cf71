/** The frame around every screen. */
import './app.css'
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks'
import { messageOf } from '../domain/errors.js'
import { InboxCount } from './inbox/count.js'
import { Inbox } from './inbox/index.js'
import { isOnline } from './lib/api.js'
import { linkTo, route } from './lib/router.js'
import { token } from './lib/token.js'
import { Empty } from './parts/states.js'
import { RunScreen } from './run/index.js'
import { Runs } from './runs/index.js'
import { SignIn } from './sign-in.js'
import { Start } from './start/index.js'

function Screen({ parts: [screen = 'inbox', id, ...rest] }: { parts: string[] }) {
  const [error] = useErrorBoundary() as [unknown, unknown]
  if (error) return <Empty title="This screen failed. Your runs are not affected.">{messageOf(error)}</Empty>
  if (screen === 'runs') return id === undefined ? <Runs /> : <RunScreen runId={id} parts={rest} />
  return screen === 'start' ? <Start kind={id} /> : <Inbox />
}

function Navigation({ screen = 'inbox' }: { screen?: string }) {
  const current = (name: string) => (screen === name ? 'page' : undefined)
  return (
    <>
      <nav class="tabs" aria-label="Main">
        <a href={linkTo()} aria-current={current('inbox')}>
          Inbox <InboxCount />
        </a>
        <a href={linkTo('runs')} aria-current={current('runs')}>
          Runs
        </a>
      </nav>
      <a class="button" href={linkTo('start')} aria-current={current('start')}>
        New run
      </a>
    </>
  )
}

export function App() {
  const parts = route.use()
  const isSignedIn = token.use() !== null
  const online = isOnline.use()
  const screen = parts.slice(0, 2).join('/')
  const main = useRef<HTMLElement>(null)
  const shown = useRef(screen)
  // A link loads no new page, so a keyboard and a screen reader would otherwise stay where they were.
  useEffect(() => {
    if (shown.current === screen) return
    shown.current = screen
    main.current?.focus()
    scrollTo(0, 0)
  }, [screen])

  return (
    <>
      <header class="top">
        <div>
          <p class="brand">
            <img src="/icon.svg" alt="" width="26" height="26" />
            <span>Waggle</span>
          </p>
          {isSignedIn && <Navigation screen={parts[0]} />}
        </div>
        <p role="status" class={online ? undefined : 'callout waiting offline'}>
          {!online &&
            'Waggle cannot be reached, so this may be out of date. What you wrote is kept. Reconnecting…'}
        </p>
      </header>
      <main ref={main} tabIndex={-1}>
        {isSignedIn ? <Screen key={screen} parts={parts} /> : <SignIn />}
      </main>
    </>
  )
}
