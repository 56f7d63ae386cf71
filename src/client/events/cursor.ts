/** A cursor holds a position in each workflow that is open, since a run's workflows share no order. */
import { WaggleError } from '../../domain/errors.js'

export interface Position {
  /** The tag of an execution. Each continue-as-new starts another, whose event ids start again. */
  execution: string
  eventId: number
  /** How many of the events that this history event gives were delivered. */
  delivered: number
}

/** By the tag of each workflow's first execution. */
export type Positions = Map<string, Position>

/** The end of a run id is random. Its start is a time, which executions may share. */
export const tagOf = (executionId: string): string => executionId.slice(-8)

const ENTRY = /^([\da-f]{8})\.([\da-f]{8})\.(\d{1,9})\.(\d{1,9})$/

export const encodeCursor = (positions: Positions): string =>
  [...positions]
    .map(([workflow, { execution, eventId, delivered }]) =>
      [workflow, execution, eventId, delivered].join('.'),
    )
    .sort()
    .join('_')

const badCursor = (runId: string) =>
  new WaggleError(
    `That is no cursor of the run ${runId}. Give the \`cursor\` of one of its events, or none to get them all.`,
  )

/** `root` is the tag of the run's own workflow, which each of its cursors names. */
export function decodeCursor(cursor: unknown, runId: string, root: string): Positions {
  const positions: Positions = new Map()
  for (const entry of String(cursor).split('_')) {
    const [, workflow, execution, eventId, delivered] = ENTRY.exec(entry) ?? []
    if (!workflow || !execution) throw badCursor(runId)
    positions.set(workflow, { execution, eventId: Number(eventId), delivered: Number(delivered) })
  }
  if (!positions.has(root)) throw badCursor(runId)
  return positions
}
