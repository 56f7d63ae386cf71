import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseCsv } from './csv.js'

test('plain rows', () => assert.deepEqual(parseCsv('a\nb\n'), [['a'], ['b']]))
test('a quoted comma', () => assert.deepEqual(parseCsv('"a,b",c'), [['a,b', 'c']]))
