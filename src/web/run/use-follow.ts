import { useEffect, useRef } from 'preact/hooks'

const NEAR_END_PX = 80

/** Keeps the end of the page in view as the element grows, once the reader has scrolled there. */
export function useFollow(isLive: boolean) {
  const element = useRef<HTMLElement>(null)
  useEffect(() => {
    if (!isLive || !element.current) return
    const page = document.documentElement
    let isAtEnd = false
    let [lastY, lastHeight] = [scrollY, page.scrollHeight]
    // A scroll is reported late, so it is judged against the height before the latest growth.
    function onScroll(): void {
      const isNear = scrollY > 0 && lastHeight - scrollY - innerHeight < NEAR_END_PX
      isAtEnd = isNear || (isAtEnd && scrollY >= lastY)
      lastY = scrollY
    }
    // What the reader unfolds must stay where they look.
    const stay = () => (isAtEnd = false)
    const observer = new ResizeObserver(() => {
      lastHeight = page.scrollHeight
      if (isAtEnd) scrollTo(0, lastHeight)
    })
    const stopped = new AbortController()
    const { signal } = stopped
    observer.observe(element.current)
    addEventListener('scroll', onScroll, { signal })
    element.current.addEventListener('toggle', stay, { signal, capture: true })
    return () => {
      observer.disconnect()
      stopped.abort()
    }
  }, [isLive])
  return element
}
