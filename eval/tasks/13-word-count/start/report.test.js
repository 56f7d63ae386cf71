import assert from 'node:assert/strict'
import { test } from 'node:test'
import { report } from './report.js'

test('reports the top word', () => assert.equal(report('The cat, the hat', 1), 'the: 2'))
