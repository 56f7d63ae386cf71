// This folder is a program written against the releases. It is compiled, never run, and never edited to fit a change.

/** Compiles if the value can be used as a `Wanted`. It refuses `any`, which a broken declaration gives. */
export declare function is<Wanted>(): <Value extends Wanted>(
  value: Value,
  ...notAny: 0 extends 1 & Value ? [never] : []
) => void

/** Compiles if the value can still be compared with each of these. */
export declare function mayBe<Value>(value: Value, ...members: NoInfer<Value>[]): void
