import type { Capped, Outcome } from './capped.js'
import { inputsOf } from './inputs.js'
import type { Target } from './target.js'

export interface Case extends Outcome {
  number: number
  text: string
}

export interface Options {
  seed: number
  numbers: number[]
  /** The size to which inputs grow. */
  chars: number
}

/** An input grows fourfold from here, for as long as its time grows faster than that. So most stay cheap. */
const FIRST_CHARS = 16_000
const NOISE_MS = 4
/** Only the full size overflows a stack, so some cases go there at once. */
const ALWAYS_FULL_EVERY = 100

export const isFault = ({ kind }: Outcome): boolean => kind !== 'read' && kind !== 'refused'

export async function* fuzz(target: Target, capped: Capped, options: Options): AsyncGenerator<Case> {
  const { seed, numbers } = options
  const { name, shapes = {}, maxChars = Infinity } = target
  const inputOf = inputsOf(target, seed)
  const chars = Math.min(options.chars, maxChars)
  for (const number of numbers) {
    const input = inputOf(number)
    const run = async (size: number): Promise<Case> => {
      const text = (typeof input === 'string' ? input : input(size)).slice(0, maxChars)
      return { number, text, ...(await capped.run(name, text)) }
    }
    const isChosen =
      numbers.length === 1 || number < Object.keys(shapes).length || number % ALWAYS_FULL_EVERY === 0
    let size = isChosen ? chars : Math.min(FIRST_CHARS, chars)
    let last = await run(size)
    for (let bar = NOISE_MS; typeof input !== 'string' && size < chars && !isFault(last) && last.ms > bar;) {
      bar = last.ms * 6
      size = Math.min(size * 4, chars)
      last = await run(size)
    }
    yield last
  }
}

/** The input is shown with its long runs folded. */
export function describeFault(
  target: Target,
  seed: number,
  { number, text, kind, detail = '' }: Case,
): string {
  const folded = text.replace(/([^]{1,24}?)\1{20,}/g, '«$1…»')
  return `${kind}: npm run fuzz -- --seed ${seed} --target ${target.name} --case ${number}
${JSON.stringify(folded.slice(0, 700))} (${text.length} characters)
${detail}`
}
