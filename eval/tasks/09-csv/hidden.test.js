import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseCsv } from './csv.js'

const parses = (text, ...rows) => assert.deepEqual(parseCsv(text), rows)

test('an empty text', () => parses(''))
test('empty lines', () => parses('\na\n\n', [''], ['a'], ['']))
test('empty fields', () => parses(',a,', ['', 'a', '']))
test('an empty quoted field at the end', () => parses('a\n""', ['a'], ['']))
test('CRLF', () => parses('a,b\r\n"c"\r\n', ['a', 'b'], ['c']))
test('line breaks in quotes', () => parses('"a\r\nb\n",c', ['a\r\nb\n', 'c']))
test('doubled quotes', () => parses('"say ""hi""",""""', ['say "hi"', '"']))
test('quotes in a plain field', () => parses('5" nail, "b" ', ['5" nail', ' "b" ']))
test('bad quotes', () => {
  for (const text of ['"a', 'a,"b""', '"a"b', '"a" ,b']) assert.throws(() => parseCsv(text), SyntaxError)
})
