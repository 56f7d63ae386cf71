import assert from 'node:assert/strict'
import { test } from 'node:test'
import { words } from './words.js'

test('splits a text', () => assert.deepEqual(words('The cat.'), ['the', 'cat']))
