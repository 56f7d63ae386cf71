/**
 * Holds a scripted reply or a request back until `open` is called. It does not poll: if a test failed first,
 * the poll would outlive its file and fail the next one.
 */
export function gate() {
  let open: () => void
  const opened = new Promise<void>((resolve) => (open = resolve))
  return { open, opened, holds: (reply) => () => opened.then(() => reply) }
}
