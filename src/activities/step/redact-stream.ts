/** Stands between steps and those who watch them. */
import { streamRedactor } from '../../adapters/secrets.js'
import type { RunEvent } from '../../domain/run/events.js'
import type { Step } from './context.js'

type Piece = Extract<RunEvent, { delta: string }>

const STARTS: RunEvent['type'][] = ['model_start', 'tool_start']

export class Streams {
  private readonly begun = new Map<Step, RunEvent>()

  /** The start of each model call and tool call that a run has under way. */
  readonly underWay = (uid: string): RunEvent[] =>
    [...this.begun].flatMap(([step, event]) => (step.uid === uid ? [event] : []))

  /** Makes an activity stream no secret, wherever the pieces are cut. */
  guard<Input>(activity: (input: Input, step: Step) => Promise<unknown>): typeof activity {
    return async (input, step) => {
      let stream: { last: Piece; redact: ReturnType<typeof streamRedactor> } | undefined
      const pass = (piece: Piece, delta: string) => delta && step.emit({ ...piece, delta })
      const flush = () => {
        if (stream) pass(stream.last, stream.redact.end())
        stream = undefined
      }
      const emit = (event: RunEvent) => {
        if ('delta' in event) {
          stream = { last: event, redact: stream?.redact ?? streamRedactor(step.env) }
          pass(event, stream.redact.push(event.delta))
          return
        }
        flush()
        if (STARTS.includes(event.type)) this.begun.set(step, event)
        step.emit(event)
      }
      try {
        return await activity(input, { ...step, emit })
      } finally {
        flush()
        this.begun.delete(step)
      }
    }
  }
}
