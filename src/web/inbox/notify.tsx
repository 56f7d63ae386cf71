/** The browser's notifications, for those who ask for them. They need an open tab. */
import { useEffect, useRef } from 'preact/hooks'
import type { RunSummary } from '../../client/index.js'
import { notificationsBetween } from '../../domain/run/notifications.js'
import { count, oneLine } from '../../domain/text.js'
import { goTo } from '../lib/router.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { ErrorMessage } from '../parts/states.js'

/** More than this at once are told as one. */
const MAX_AT_ONCE = 5

const isAllowed = (): boolean => 'Notification' in window && Notification.permission === 'granted'

function useOptIn(): [boolean, (isOn: boolean) => void] {
  const [isWanted, setIsWanted] = useDraft('notify', false)
  return [isWanted && isAllowed(), setIsWanted]
}

/** With several tabs open, the tag lets one notification stand for all. */
function notify(title: string, body: string, address: string[], tag: string): void {
  const shown = new Notification(title, { body, tag, icon: '/icon.svg' })
  shown.onclick = () => {
    goTo(...address)
    focus()
    shown.close()
  }
}

export function useNotifications(runs: RunSummary[] | undefined): void {
  const [isOn] = useOptIn()
  const last = useRef(runs)
  useEffect(() => {
    const before = last.current && new Map(last.current.map((run) => [run.runId, run]))
    last.current = runs ?? last.current
    if (!isOn || !before || !runs) return
    const news = runs.flatMap((run) =>
      notificationsBetween(before.get(run.runId) ?? {}, run).map((told) => ({ ...told, run })),
    )
    if (news.length > MAX_AT_ONCE) notify('Waggle', `${count(news.length, 'new item')} wait.`, [], 'many')
    else
      for (const { run, event, id, message } of news)
        notify(
          oneLine(run.task, 60),
          oneLine(message, 200),
          ['runs', run.runId],
          `${run.runId}/${event}/${id}`,
        )
  }, [runs])
}

export function NotifyToggle() {
  const [isOn, setIsOn] = useOptIn()
  const { error, run } = useAction()
  async function turnOn(): Promise<void> {
    if ('Notification' in window) await Notification.requestPermission()
    if (!isAllowed())
      throw new Error(
        'This browser does not let the page notify. Allow that in the site’s settings, on https or localhost.',
      )
    // A phone's browser grants the permission, and then throws here.
    notify('Waggle', 'While a tab is open, you are told here when a run waits for you.', [], 'on')
    setIsOn(true)
  }
  return (
    <>
      <button type="button" class="quiet" onClick={() => (isOn ? setIsOn(false) : run(turnOn))}>
        {isOn ? 'Stop notifying me' : 'Notify me'}
      </button>
      <ErrorMessage error={error} />
    </>
  )
}
