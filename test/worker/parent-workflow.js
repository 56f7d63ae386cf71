// A user's workflow, bundled into a worker that knows nothing else of Waggle.
import { setHandler, startChild } from '@temporalio/workflow'
import { askUserSignal } from 'waggle-engine/workflows'

export async function parent(type, options) {
  const child = await startChild(type, options)
  setHandler(askUserSignal, (answer) => child.signal(askUserSignal, answer))
  return child.result()
}
