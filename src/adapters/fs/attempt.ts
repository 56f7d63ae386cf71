/** Undefined if `read` throws, as it does for a file that is missing or closed to this user. */
export function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}
