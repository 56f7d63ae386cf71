import { streamRedactor } from '../../adapters/secrets.js'
import type { StepEvent } from '../../domain/run/events.js'
import type { Step } from './context.js'

type Chunk = Extract<StepEvent, { delta: string }>

/** Redacts the text that an activity streams, also where a secret is split between two chunks. */
export async function withRedactedStream<Result>(
  step: Step,
  work: (step: Step) => Promise<Result>,
): Promise<Result> {
  let stream: { last: Chunk; redact: ReturnType<typeof streamRedactor> } | undefined
  const forward = (chunk: Chunk, delta: string) => delta && step.emit({ ...chunk, delta })
  const flush = () => {
    if (stream) forward(stream.last, stream.redact.end())
    stream = undefined
  }
  const emit = (event: StepEvent) => {
    if ('delta' in event) {
      // What is held back of reasoning must not come out as text.
      if (stream?.last.type !== event.type) flush()
      stream = { last: event, redact: stream?.redact ?? streamRedactor(step.env) }
      forward(event, stream.redact.push(event.delta))
    } else {
      flush()
      step.emit(event)
    }
  }
  try {
    return await work({ ...step, emit })
  } finally {
    flush()
  }
}
