import { useEffect } from 'preact/hooks'
import { Badge } from '../parts/badge.js'
import { useNotifications } from './notify.js'
import { countOf, isPartial, useWaitingRunsReader } from './waiting-runs.js'

/** It is on every screen, so it also keeps the document's title and the notifications up to date. */
export function InboxCount() {
  const list = useWaitingRunsReader()
  const count = list?.runs.length ? countOf(list) : undefined
  useNotifications(list && !isPartial(list) ? list.runs : undefined)
  useEffect(() => {
    document.title = count ? `(${count}) Waggle` : 'Waggle'
  }, [count])
  return count ? <Badge tone="waiting">{count}</Badge> : null
}
