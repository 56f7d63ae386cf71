import assert from 'node:assert/strict'
import { test } from 'node:test'
import { rank } from './rank.js'

test('counts words', () => assert.deepEqual(rank(['a', 'b', 'b'])[0], ['b', 2]))
