/** Named points where a crash would do the most harm. The chaos harness subscribes, and kills the process at one. */
import { channel } from 'node:diagnostics_channel'

export type FaultPoint =
  | `step.${'started' | 'retried' | 'finished'}`
  | `reply.${'received' | 'stored'}`
  | `call.${'marked' | 'recorded' | 'ran' | 'stored'}`
  | `check.${'ran' | 'stored'}`
  | `merge.${'recorded' | 'journaled' | 'edited' | 'applied' | 'landed' | 'branched' | 'committed'}`
  | `file.${'drafted' | 'linked'}`
  | `${'ctx' | 'state' | 'report'}.written`
  | 'ledger.stored'
  | 'executor.opened'
  | 'run.cancelled'

const points = channel('waggle:fault-point')

/** A no-op unless the process has a subscriber. `subject` names the step, tool or file. */
export function faultPoint(name: FaultPoint, subject = ''): void {
  if (points.hasSubscribers) points.publish({ name, subject })
}
