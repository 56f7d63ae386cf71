/** Parsers that are wrong on purpose, each named after the fault that the fuzzer must find in it. */
import { WaggleError } from '../../../src/domain/errors.js'
import type { Target } from '../target.js'

const depthOf = (text: string, at = 0): number => (at < text.length ? 1 + depthOf(text, at + 1) : 0)

const FAULTY: Record<string, Target['run']> = {
  time: (text) => /(.{1,9})+\0\0\0/.test(text),
  memory: (text) => Array.from(text, () => Array.from(text)),
  crash: depthOf,
  unclear(text) {
    throw new WaggleError(`Cannot read ${text}.`)
  },
}

export const CONTROLS: Target[] = Object.entries(FAULTY).map(([name, run]) => ({
  name,
  run,
  samples: ['a b'],
  tokens: ['a'],
}))
