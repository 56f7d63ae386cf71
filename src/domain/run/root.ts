/**
 * What sets a run's root workflow apart from its sub-agents, sessions and tasks.
 * Import nothing here: the workflow interceptors use this module, and the worker freezes all that they share.
 */

/**
 * The patch id that a run records when a user's workflow starts it. Every server indexes patch ids, so a list can
 * find such runs without reading each sub-agent and session, and with no custom search attribute.
 */
export const STARTED_BY_WORKFLOW = 'started-by-workflow'

/** Only a root workflow writes these fields. */
export const isRootMemo = ({ uid, format }: { uid?: unknown; format?: unknown } = {}): boolean =>
  (uid ?? format) !== undefined

/** A payload metadata key that keeps a large result in history, since its reader may have no access to the store. */
export const KEEP_INLINE = 'waggle-inline'

/** Temporal refuses a payload of 2 MiB. */
export const MAX_RESULT_BYTES = 1_900_000
