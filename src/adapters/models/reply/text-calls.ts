/** Finds tool calls that a model wrote as text, as happens when a server does not parse its chat template's format. */
import type { JsonObject } from '../../../domain/agent/output.js'
import { isObject, jsonIn } from '../../../domain/json.js'
import { argumentsIn } from './arguments.js'
import { splitCode, withoutInlineCode } from './code-blocks.js'

export interface TextCall {
  name: string
  input: JsonObject
}

type Reading = TextCall[] | undefined

const all = (readings: Reading[]): Reading =>
  readings.length > 0 && readings.every(Boolean) ? readings.flatMap((calls) => calls ?? []) : undefined

function named(name: unknown, given: unknown): Reading {
  const input = argumentsIn(given)
  return typeof name === 'string' && input ? [{ name: name.trim(), input }] : undefined
}

/** `{ name, arguments }` as Hermes has it, `{ name, parameters }` as Llama has it, OpenAI's form, or a list of those. */
function callsInJson(value: unknown): Reading {
  if (Array.isArray(value)) return all(value.map(callsInJson))
  if (!isObject(value)) return undefined
  if (isObject(value.function) || value.tool_calls) return callsInJson(value.function ?? value.tool_calls)
  const { name, arguments: args, parameters, type, id, ...other } = value
  return Object.keys(other).length === 0 ? named(name, args ?? parameters) : undefined
}

/**
 * Reads `body` as repeats of `block`, with nothing else between them. Such patterns are sticky, since a search
 * from every unclosed tag takes quadratic time.
 */
function inBlocks(body: string, block: RegExp, read: (...groups: string[]) => Reading): Reading {
  if (body.replace(block, '').trim() !== '') return undefined
  return all([...body.matchAll(block)].map(([, ...groups]) => read(...groups)))
}

/** Each value is text, with the line breaks that frame it taken off. The tool's schema gives it its type later. */
function withParameters(name: string, body: string, parameter: RegExp): Reading {
  if (body.replace(parameter, '').trim() !== '') return named(name, body)
  const fields = [...body.matchAll(parameter)].map(([, key, value = '']) => [
    key,
    value.replace(/^\n|\n$/g, ''),
  ])
  // With a closing tag missing, one value would take in the next.
  const isUnclosed = fields.some(([, value = '']) => /^<(parameter=|arg_key>)/m.test(value))
  return isUnclosed ? undefined : named(name, Object.fromEntries(fields))
}

const functionTags = (body: string): Reading =>
  inBlocks(body, /\s*<function=([^>\n]+)>(.*?)<\/function>/gsy, (name = '', inner = '') =>
    withParameters(name, inner, /\s*<parameter=([^>\n]+)>(.*?)<\/parameter>/gsy),
  )

function argumentTags(body: string): Reading {
  const [, name, rest = ''] = /^\s*([\w.-]+)\s*(<arg_key>.*)$/s.exec(body) ?? []
  const argument = /\s*<arg_key>([^<]*)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/gsy
  return name === undefined ? undefined : withParameters(name, rest, argument)
}

/** Sources: the chat templates of these models, as llama.cpp keeps them in `models/templates`. */
const FORMATS: { source: string; marker: RegExp; read: (tail: string) => Reading }[] = [
  {
    source:
      'Hermes, Qwen and SmolLM3 have JSON in the tags, Qwen3-Coder has <function=…>, and GLM has <arg_key>',
    marker: /<tool_call>/,
    // A server may take the last closing tag for a stop word.
    read: (tail) =>
      inBlocks(
        tail,
        /<tool_call>(.*?)(?:<\/tool_call>(?=\s*(?:<tool_call>|$))|$)/gs,
        (body = '') => callsInJson(jsonIn(body)) ?? functionTags(body) ?? argumentTags(body),
      ),
  },
  {
    source: 'Llama 3.1, and Qwen3-Coder when it forgets the opening tag',
    marker: /<function=/,
    read: (tail) => functionTags(tail.replace(/<\/tool_call>\s*$/, '')),
  },
  {
    source: 'Mistral',
    marker: /\[TOOL_CALLS\]/,
    read: (tail) =>
      inBlocks(
        tail,
        /\[TOOL_CALLS\]([\w.-]*)(?:\[ARGS\])?(.*?)(?=\[TOOL_CALLS\]|$)/gs,
        (name = '', json = '') => (name ? named(name, json) : callsInJson(jsonIn(json))),
      ),
  },
  {
    source: 'Llama 3.1 and Granite',
    marker: /<\|(python_tag|tool_call)\|>/,
    read: (tail) => callsInJson(jsonIn(tail.replace(/^<\|\w+\|>/, ''))),
  },
  {
    source: 'Other markup, such as that of DeepSeek, Kimi, MiniMax and gpt-oss, is recognised but not read',
    marker: /<[|｜/]?(\w+:)?(tool[_▁-]?(calls?|use|code)|function_calls?|invoke name=)|\bto=functions\./i,
    read: () => undefined,
  },
]

/** Tells whether a name, or a set of arguments, belongs to a tool that is offered. */
interface Offered {
  isTool: (name: string) => boolean
  fitsTool: (input: JsonObject) => boolean
}

/** Whether the text has a tool's name with arguments, as JSON or as a line of code, or a tool's arguments under a wrong name. */
function mentionsCall(text: string, blocks: string[], { isTool, fitsTool }: Offered): boolean {
  const fenced = blocks.map(jsonIn).filter(isObject)
  if (fenced.some(({ arguments: input }) => isObject(input) && fitsTool(input))) return true
  const isBrokenJson = /^\s*\{/.test(text) && jsonIn(text) === undefined
  const inJson =
    isBrokenJson || /["'](arguments|parameters|args|input|params)["']\s*:/.test(text)
      ? [...text.matchAll(/["'](?:name|tool|tool_name|function)["']\s*:\s*["']([^"'\n]+)/g)]
      : []
  // Only built-in names, since a user's tool may be named like any function in an answer's code.
  const inCode = [...text.matchAll(/(?:^ *\[?(?:Called )?|<function=)(__\w+__)(?:\(|>|:? *\{)/gm)]
  return [...inJson, ...inCode].some(([, name = '']) => isTool(name))
}

type Found = { prose: string; calls: TextCall[] } | 'unclear' | undefined

/** Calls that end the text in a model's own markup, from the start of a line, or that are all of the text. */
function closingCalls(text: string, offered: Offered): Found {
  const { outsideCode, blocks } = splitCode(text)
  const [first] = FORMATS.map(({ marker, read }) => ({ start: outsideCode.search(marker), read }))
    .filter(({ start }) => start >= 0)
    .sort((a, b) => a.start - b.start)
  if (first) {
    const prose = text.slice(0, first.start)
    const startsLine = prose.slice(prose.lastIndexOf('\n') + 1).trim() === ''
    const calls = startsLine ? first.read(text.slice(first.start).trimEnd()) : undefined
    return calls ? { prose: prose.trim(), calls } : 'unclear'
  }

  const whole = all((outsideCode.trim() === '' ? blocks : [text]).map((json) => callsInJson(jsonIn(json))))
  if (whole) return whole.every(({ name }) => offered.isTool(name)) ? { prose: '', calls: whole } : 'unclear'
  return mentionsCall(withoutInlineCode(text), blocks, offered) ? 'unclear' : undefined
}

/** A call runs if it starts or ends the reply. Anything else that looks like one is `unclear`: it may only be quoted. */
export function callsInText(text: string, offered: Offered): Found {
  const found = closingCalls(text, offered)
  if (found !== 'unclear') return found
  // What a model writes after its opening call is dropped, since it has not seen the result.
  const opening = /^\s*[{<]/.test(text) ? text.slice(0, text.search(/[}>][^}>]*$/) + 1) : ''
  const first = closingCalls(opening, offered)
  return typeof first === 'object' && first.prose === '' ? first : 'unclear'
}
