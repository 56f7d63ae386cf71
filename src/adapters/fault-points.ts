/** Named points where a crash would do the most harm. The chaos harness subscribes, and kills the process at one. */
import { channel } from 'node:diagnostics_channel'

/** Each lies before its step is acknowledged. */
export type FaultPoint =
  // The start of an activity's first or later attempt, and its end.
  | `step.${'started' | 'retried' | 'finished'}`
  // Before and after a model's reply is stored.
  | `reply.${'received' | 'stored'}`
  // After a call's marker, a file tool's checkpoint, the call itself, and its stored result.
  | `call.${'marked' | 'recorded' | 'ran' | 'stored'}`
  | `check.${'ran' | 'stored'}`
  // After a landing's record, its journal, each file, all files, its end, and the commit's branch and index.
  | `merge.${'recorded' | 'journaled' | 'edited' | 'applied' | 'landed' | 'branched' | 'committed'}`
  // While a temp file is there, before and after it is put in place.
  | `file.${'drafted' | 'linked'}`
  // After each file of .ctx/ and state/, and each form of a report.
  | `${'ctx' | 'state' | 'report'}.written`
  // Between a change of research's state and its files.
  | 'ledger.stored'
  // Between an outside agent's session and its prompt.
  | 'executor.opened'
  // Between the end of a cancelled run and the settling of its folder.
  | 'run.cancelled'

const points = channel('waggle:fault-point')

/** A no-op unless the process has a subscriber. `subject` names the step, tool or file. */
export function faultPoint(name: FaultPoint, subject = ''): void {
  if (points.hasSubscribers) points.publish({ name, subject })
}
