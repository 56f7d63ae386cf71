/** Draws a target's inputs. The seed and the number of a case fix its input. */
import fc from 'fast-check'
import { jsonIn } from '../../src/domain/json.js'
import { numbered, type Target } from './target.js'

/** A text, or a way to make one of any size. */
export type Input = string | ((chars: number) => string)

const COMMON_TOKENS = [
  ...Array.from(' \t\n\r\0\\"\'`*_-#|,.:;()[]{}<>/=$019aAé日😀\u00A0\u0301\u2028\uFEFF\uD800'),
  ...['', '\n\n', '\r\n', 'a ', '1 ', '1.', '__proto__', 'constructor', '$&', '1e999'],
]
const ODD_VALUES = [null, true, -1, 0.5, 1e21, '', ' ', '__proto__', 'constructor', '1', [], [[]], [null], {}]
const BRACKETS = ['[]', '()', '{}', '<>', ['{"a":', '}'], ['$(', ')'], ['{ ', '; }'], ['<b>', '</b>']]

const position = fc.nat(1e6)
const spliced = (text: string, at: number, added: string, removed = 0) =>
  text.slice(0, at) + added + text.slice(at + removed)
const repeated = (piece: string, chars: number) => piece.repeat(Math.ceil(chars / (piece.length || 1)))

/** Puts `value` in place of one of the JSON's values. */
function withValue(text: string, at: number, value: string): string {
  const json = jsonIn(text)
  if (json === undefined) return text
  let values = 0
  JSON.stringify(json, (_, each: unknown) => (values++, each))
  let left = at % values
  return JSON.stringify(json, (_, each: unknown) => (left-- === 0 ? '@@' : each)).replace('"@@"', () => value)
}

function mutations(token: fc.Arbitrary<string>): fc.Arbitrary<(text: string) => string> {
  const kinds: ((text: string, at: number, other: number, token: string) => string)[] = [
    (text, at, _, token) => spliced(text, at % (text.length + 1), token),
    (text, at, other, token) => spliced(text, at % (text.length + 1), token, other % 12),
    (text, at, _, token) => spliced(text, text.indexOf('\n', at % (text.length + 1)) + 1, `${token}\n`),
    (text, at) => text.slice(0, at % (text.length + 1)),
    (text, at, other) => {
      const lines = text.split('\n')
      return lines.toSpliced(at % lines.length, other % 2, lines[other % lines.length] ?? '').join('\n')
    },
    (text, at, other) => withValue(text, at, JSON.stringify(ODD_VALUES[other % ODD_VALUES.length])),
    (text, at, _, token) => withValue(text, at, JSON.stringify(token)),
  ]
  return fc
    .tuple(fc.constantFrom(...kinds), position, position, token)
    .map((drawn) => (text: string) => drawn[0](text, drawn[1], drawn[2], drawn[3]))
}

/** Adds about `chars` characters in one place: a run of tokens, copies of a part of the text, or deep nesting. */
function growths(token: fc.Arbitrary<string>): fc.Arbitrary<(text: string, chars: number) => string> {
  return fc
    .tuple(fc.nat(7), position, position, token, token)
    .map(([kind, where, other, first, second]) => (text, chars) => {
      const at = where % (text.length + 1)
      const lineAt = text.lastIndexOf('\n', at) + 1
      const [open = '', close = ''] = BRACKETS[other % BRACKETS.length] ?? []
      const nest = (left: string, right: string, times = Math.ceil(chars / (left + right).length)) =>
        `${left.repeat(times)}1${right.repeat(times)}`
      const copies = (part: string) => numbered(chars, (n) => part.replace(/\d+|$/, String(n)))
      if (kind < 2) return spliced(text, at, repeated(first, chars))
      if (kind === 2) return spliced(text, at, repeated(first + second, chars))
      if (kind === 3) return spliced(text, lineAt, first + repeated(second, chars))
      if (kind === 4) return spliced(text, at, repeated(text.slice(at, at + 1 + (other % 20)), chars))
      if (kind === 5) return spliced(text, lineAt, copies(text.slice(lineAt, text.indexOf('\n', at + 1) + 1)))
      if (jsonIn(text) === undefined) return spliced(text, at, nest(open, close))
      const values = [
        nest('[', ']'),
        nest('{"a":', '}'),
        JSON.stringify(repeated(first, chars)),
        `[${repeated('1,', chars)}1]`,
      ]
      return withValue(text, where, values[other % values.length] ?? '')
    })
}

/** Gives the input of each case. The target's shapes come first, and then one case in four can grow. */
export function inputsOf(target: Target, seed: number): (number: number) => Input {
  const token = fc.oneof(fc.constantFrom(...COMMON_TOKENS), fc.constantFrom(...target.tokens))
  const sample = fc.constantFrom(...target.samples)
  const wellFormed = target.grammar ? fc.oneof(sample, target.grammar) : sample
  const small = fc.oneof(
    {
      weight: 1,
      arbitrary: fc.array(token, { maxLength: 30, size: 'max' }).map((tokens) => tokens.join('')),
    },
    {
      weight: 5,
      arbitrary: fc
        .tuple(wellFormed, fc.array(mutations(token), { maxLength: 4 }))
        .map(([text, changes]) => changes.reduce((changed, change) => change(changed), text)),
    },
  )
  const growing = fc.tuple(sample, fc.array(growths(token), { minLength: 1, maxLength: 2 })).map(
    ([text, steps]) =>
      (chars: number) =>
        steps.reduce((grown, grow) => grow(grown, Math.floor(chars / steps.length)), text),
  )
  const shapes = Object.values(target.shapes ?? {})
  return (number) => {
    const options = { seed: seed * 1_000_003 + number, numRuns: 1, unbiased: true }
    return shapes[number] ?? fc.sample<Input>(number % 4 === 0 ? growing : small, options)[0] ?? ''
  }
}
