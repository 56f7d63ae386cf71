import { useLayoutEffect, useRef } from 'preact/hooks'

/** A text that may be long. It scrolls, so a keyboard must be able to reach it. A check's verdict is at its end. */
export function Output({ text, showsEnd = false }: { text: string; showsEnd?: boolean }) {
  const box = useRef<HTMLPreElement>(null)
  useLayoutEffect(() => {
    if (showsEnd) box.current?.scrollTo({ top: box.current.scrollHeight })
  }, [text, showsEnd])
  return (
    <pre ref={box} class="output" tabIndex={0}>
      {text || '(empty)'}
    </pre>
  )
}
