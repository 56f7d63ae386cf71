export interface TimeLimit {
  seconds: number
  /** How the call's `timeout` was read, for when it strikes. */
  origin?: string
}

/**
 * The time limit of a call that may have asked for its own. Many models send milliseconds whatever the schema says.
 * Those are round thousands or halves, where a long time in seconds is whole minutes, such as 1200 or 3600.
 */
export function timeLimitOf(asked: number | undefined, runLimit: number): TimeLimit {
  if (!asked) return { seconds: runLimit }
  const isMs = asked > runLimit && asked >= 1000 && (asked % 500 === 0 || asked % 60 !== 0)
  const seconds = isMs ? asked / 1000 : asked
  if (seconds > runLimit) return { seconds: runLimit, origin: "the run's own, which no timeout can raise" }
  return { seconds, origin: isMs ? `your timeout of ${asked}, read as milliseconds` : 'your timeout' }
}
